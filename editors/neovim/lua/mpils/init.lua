-- Finds the server, and remembers how far it got with each file.
local M = {}

local plugin_root = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h')

--- The server on PATH, or else the one that was built or installed with this plug-in.
function M.executable()
  for _, candidate in ipairs({
    'mpils',
    vim.fs.normalize(plugin_root .. '/../../build/bin/mpils'),
    vim.fs.normalize(plugin_root .. '/../../../bin/mpils'),
  }) do
    if vim.fn.executable(candidate) == 1 then
      return candidate
    end
  end
  return 'mpils'
end

function M.on_status(_, params)
  local buffer = vim.uri_to_bufnr(params.uri)
  vim.b[buffer].mpils_status = { status = params.status, notes = params.notes }
  vim.cmd.redrawstatus()
end

--- For a status line: "complete", "partial" or "failed", and "" where mpils isn't at work.
function M.status(buffer)
  local report = vim.b[buffer or 0].mpils_status
  return report and report.status or ''
end

return M
