-- Returns a stream's newest version, and the positions of its commits from one version to another.
local heads, index = unpack(KEYS)
local version = leading_number(redis.call('HGET', heads, ARGV[1]))
return {version, numbered(index, version, tonumber(ARGV[2]), tonumber(ARGV[3]))}
