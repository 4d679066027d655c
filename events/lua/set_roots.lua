-- Replaces roots with ones made from the log's segments, unless a segment has been added since.
if redis.call('HGET', KEYS[1], 'segment') ~= ARGV[1] then
  return 0
end
redis.call('HSET', KEYS[1], unpack(ARGV, 2))
return 1
