-- Neovim finds this file on the runtime path when told `vim.lsp.enable('mpils')`.
local mpils = require('mpils')

return {
  cmd = { mpils.executable(), 'serve' },
  filetypes = { 'c', 'cpp', 'fortran' },
  root_markers = { 'mpils.toml', '.git', 'compile_commands.json' },
  settings = { mpils = { model = true, inlayHints = true } },
  handlers = { ['$/mpils/status'] = mpils.on_status },
}
