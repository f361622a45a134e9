-- For wrk: read one address, perhaps with a pause after each reply. The last line is a load.Run.
local pause = tonumber(os.getenv("PAUSE_MS"))
if pause > 0 then
  function delay() return pause end
end

function done(summary, latency)
  local broken = summary.errors
  print(string.format("[%d, %d, %f, %f, %f]", summary.requests - broken.status,
    broken.status + broken.connect + broken.read + broken.write + broken.timeout,
    summary.duration / 1e6, latency:percentile(99) / 1e6, latency.max / 1e6))
end
