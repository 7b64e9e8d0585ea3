-- Makes wrk repeat the bytes of a file, and print its results as JSON.
local bytes

function init(arguments)
  bytes = assert(io.open(arguments[1], "rb")):read("*a")
end

function request()
  return bytes
end

function done(summary, latency)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format('{"rate": %f, "p99": %f, "failures": %d}',
    1e6 * summary.requests / summary.duration, latency:percentile(99) / 1e3, failures))
end
