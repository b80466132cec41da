-- With the project's lines for Neovim loaded and a faulty file open: prints the first error that Neovim shows.
vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end)
local first = vim.diagnostic.get(0)[1] or {}
io.stdout:write(string.format("%s:%s: %s\n", first.lnum, first.col, first.message))
vim.cmd("quitall!")
