-- Put in front of every script. Lua keeps only 14 digits when it prints a number and never
-- rolls back, so scripts treat bodies as opaque bytes and check everything before they write.

local function integer(number)
  return string.format('%d', number)
end

-- Heads and snapshots start with their version or row count.
local function leading_number(text)
  return text and tonumber(string.match(text, '^%d+')) or 0
end

-- Items first..last of a list whose final item is number `count`, or none if the list no
-- longer reaches back to `first`. Counting from the end keeps working when the start is trimmed.
local function numbered(key, count, first, last)
  last = math.min(last, count)
  if first > last or count - redis.call('LLEN', key) >= first then
    return {}
  end
  return redis.call('LRANGE', key, integer(first - count - 1), integer(last - count - 1))
end

-- Drops a list's start.
local function keep_last(key, count)
  if count > 0 then
    redis.call('LTRIM', key, integer(-count), -1)
  else
    redis.call('UNLINK', key)
  end
end

-- A stream's entries, as XRANGE gives them, up to the first that the log does not hold.
local function slice(log, index, head_version, first, last)
  local entries = {}
  for _, position in ipairs(numbered(index, head_version, first, last)) do
    local entry = redis.call('XRANGE', log, position .. '-0', position .. '-0')[1]
    if not entry then
      break
    end
    entries[#entries + 1] = entry
  end
  return entries
end

