-- Frees the claims that no commit took, and stops counting them.
local claims, meta = unpack(KEYS)
local logged = tonumber(ARGV[1])
for i = 2, #ARGV, 2 do
  if redis.call('HGET', claims, ARGV[i]) == ARGV[i + 1] then
    redis.call('HDEL', claims, ARGV[i])
  end
end
-- Never below what the log holds, or a loss of the index would go unnoticed.
local count = math.max(logged, redis.call('HLEN', claims))
if count < (tonumber(redis.call('HGET', meta, 'claims')) or 0) then
  redis.call('HSET', meta, 'claims', integer(count))
end
