-- :checkhealth mpils
local M = {}

local function check_server()
  local executable = vim.lsp.config.mpils.cmd[1]
  if vim.fn.executable(executable) == 0 then
    vim.health.error(executable .. ' was not found', 'Run ./dev install PREFIX, and put PREFIX/bin on PATH.')
    return
  end
  local doctor = vim.system({ executable, 'doctor' }, { text = true }):wait()
  local say = doctor.code == 0 and vim.health.ok or vim.health.error
  say(vim.trim(doctor.stdout .. doctor.stderr))
end

local function check_buffers()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local report = vim.b[buffer].mpils_status
    if report then
      local say = report.status == 'complete' and vim.health.ok or vim.health.warn
      say(table.concat({ vim.api.nvim_buf_get_name(buffer) .. ': ' .. report.status, unpack(report.notes) }, '\n'))
    end
  end
end

function M.check()
  vim.health.start('mpils')
  if vim.fn.has('nvim-0.11') == 0 then
    vim.health.error('mpils needs Neovim 0.11 or later')
    return
  end
  check_server()
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('mpils') then
    vim.health.warn('the server is not enabled', "Add vim.lsp.enable('mpils') to your configuration.")
  end
  check_buffers()
end

return M
