// Runs Clang once: over a file, over its preamble, or over the rest of a file on top of a preamble.
#pragma once

#include <clang/AST/DeclID.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/PrecompiledPreamble.h>
#include "analysis/frontend/c/files.h"
#include "analysis/frontend/c/lowered.h"
#include "analysis/frontend/c/reuse.h"

namespace mpils::frontend {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;
/// The declarations of a preamble that may hold code.
using Roots = std::vector<clang::LocalDeclID>;

/// Throws std::runtime_error if Clang rejects the arguments.
std::shared_ptr<clang::CompilerInvocation> invocationFor(const std::vector<std::string>& arguments);

/// Compiles the directives that the text begins with. Their code is lowered into `result`, or else listed in `roots`.
std::optional<clang::PrecompiledPreamble> precompile(const ParseRequest& request,
                                                     const clang::CompilerInvocation& invocation,
                                                     const FileSystem& files, Lowered& result, Roots* roots = nullptr);

/// `roots` are those of the invocation's preamble that are yet to be lowered.
void compile(const ParseRequest& request, std::shared_ptr<clang::CompilerInvocation> invocation, FileSystem files,
             Lowered& result, BodyReuse* reuse = nullptr, const Roots& roots = {});

}  // namespace mpils::frontend
