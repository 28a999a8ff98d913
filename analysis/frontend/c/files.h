// The files as Clang sees them: unsaved buffers, our mpi.h in place of any other, and the workspace's headers found by
// the end of their path when no flag says where they are.
#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>

#include "analysis/frontend/guards.h"
#include "analysis/frontend/lookup_log.h"
#include "analysis/frontend/request.h"

namespace mpils::frontend {

/// Folders that don't exist. Whatever is looked up in them is searched for in the workspace: for an include in quotes
/// before the system's headers are tried, and for any include after.
constexpr std::string_view earlyWorkspaceFolder = "/mpils-workspace-early";
constexpr std::string_view lateWorkspaceFolder = "/mpils-workspace-late";

/// Each path that the disk is asked about goes into `lookups`. Both must outlive the result.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystemFor(const ParseRequest& request, LookupLog& lookups);

/// The outlines of a file and of all the project's headers that any branch of it may include.
std::map<Name, Outline> outlinesOf(const ParseRequest& request, llvm::vfs::FileSystem& files, OutlineMemo& memo);

/// Takes out what a build system would fill in, and keeps every offset.
std::string withoutPlaceholders(std::string text);

}  // namespace mpils::frontend
