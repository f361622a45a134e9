-- For wrk: each request is a new submission. The last line printed is a load.Run.
local threads, sent, prefix, answers = {}, 0, nil, nil
local levels = { "strongest", "strong", "moderate", "light" }
refused = 0

function setup(thread) table.insert(threads, thread) end

function init(args) prefix, answers = args[1], args[2] end

function request()
  sent = sent + 1
  local body = string.format('{"submission_id": "%s-%d", "level": "%s", "answers": %s}',
    prefix, sent, levels[sent % 4 + 1], answers)
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
end

function response(status) if status ~= 201 then refused = refused + 1 end end

function done(summary, latency)
  local broken, refusals = summary.errors, threads[1]:get("refused")
  print(string.format("[%d, %d, %f, %f, %f]", summary.requests - refusals,
    refusals + broken.connect + broken.read + broken.write + broken.timeout,
    summary.duration / 1e6, latency:percentile(99) / 1e6, latency.max / 1e6))
end
