-- Evaluates lines of Lua from standard input, with the machine stopped between them. Each answer is a line
-- "@LENGTH" and that many bytes. `run(seconds)` lets the machine go on, by whole frames.

machine = manager.machine
for _, only in pairs(machine.screens) do screen = only end

function run(seconds)
  local finish = machine.time:as_double() + seconds
  repeat coroutine.yield() until machine.time:as_double() >= finish
  return machine.time:as_double()
end

local server = coroutine.create(function()
  for line in io.lines() do
    local answer = tostring(assert(load(line, line, "t", _ENV))() or "")
    io.write("\n@", #answer, "\n", answer)
    io.flush()
  end
end)

emu.register_frame_done(function()
  local _, trouble = coroutine.resume(server)
  if coroutine.status(server) == "dead" then
    -- MAME 0.251 often crashes while it shuts down after a script.
    print(trouble)
    os.exit(0)
  end
end)
