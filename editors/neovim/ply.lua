-- Copy this to ~/.config/nvim/plugin/. From Neovim 0.9 on, the server also gives the colours.
vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, { pattern = "*.ply", command = "set filetype=ply" })

local client
vim.api.nvim_create_autocmd("FileType", {
  pattern = "ply",
  callback = function(event)
    vim.bo.commentstring = "// %s"
    client = client or vim.lsp.start_client({ name = "ply8", cmd = { "ply8", "lsp" } })
    vim.lsp.buf_attach_client(event.buf, client)
  end,
})
