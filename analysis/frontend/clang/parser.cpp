#include "analysis/frontend/clang/parser.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclGroup.h>
#include <clang/Basic/DiagnosticIDs.h>
#include <clang/Basic/Stack.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/PrecompiledPreamble.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "analysis/frontend/clang/arguments.h"
#include "analysis/frontend/clang/files.h"
#include "analysis/frontend/clang/finish.h"
#include "analysis/frontend/clang/recovery.h"
#include "analysis/frontend/clang/source_map.h"

namespace mpils::frontend {

using namespace clang;

namespace {

/// Each holds a precompiled preamble in memory: some megabytes for C++.
constexpr size_t maxOpenFiles = 8;

/// Watches one run of Clang, over a preamble or over the rest of a file, and lowers what it parsed.
class Run : public DiagnosticConsumer {
 public:
  Run(const ParseRequest& request, Lowered& result) : request_(request), result_(result) {}

  void begin(CompilerInstance& compiler) {
    sources_.emplace(compiler.getSourceManager(), compiler.getLangOpts(), request_);
  }
  std::unique_ptr<PPCallbacks> watchPreprocessor() { return std::make_unique<Directives>(*this); }
  void add(DeclGroupRef group) { declarations_.insert(declarations_.end(), group.begin(), group.end()); }
  bool skipsBodyOf(const Decl& function) { return sources_->originOf(function.getLocation()) != Origin::Project; }

  void lower(CompilerInstance& compiler) {
    isLowering_ = true;
    // Lowering may instantiate templates, and so add declarations.
    const std::vector<const Decl*> roots = std::move(declarations_);
    lowerDeclarations(compiler.getASTContext(), *sources_, *instantiatorFor(compiler.getSema()), roots, result_);
  }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level < DiagnosticsEngine::Error || isLowering_ || !sources_) return;
    if (sources_->originOf(diagnostic.getLocation()) != Origin::Project) return;
    const unsigned id = diagnostic.getID();
    SmallString<100> message;
    diagnostic.FormatDiagnostic(message);
    result_.errors.push_back({.location = sources_->locate(diagnostic.getLocation()),
                              .isSyntax = id < diag::DIAG_START_AST,
                              .message = message.str().str()});
  }

 private:
  class Directives : public PPCallbacks {
   public:
    explicit Directives(Run& run) : run_(run) {}

    bool FileNotFound(StringRef name) override {
      run_.result_.missingHeaders.insert(name.str());
      return true;
    }

    void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind, FileID,
                          SourceLocation) override {
      if (reason != LexedFileChangeReason::EnterFile) return;
      const Origin origin = run_.sources_->originOf(file);
      run_.result_.seesMpi |= origin == Origin::MpiHeader;
      if (origin == Origin::Project) run_.result_.unit.includes.push_back(run_.sources_->pathOf(file));
    }

    void SourceRangeSkipped(SourceRange range, SourceLocation) override {
      if (run_.sources_->originOf(range.getBegin()) != Origin::Project) return;
      run_.result_.inactiveRanges.push_back(run_.sources_->locate(range));
    }

   private:
    Run& run_;
  };

  const ParseRequest& request_;
  Lowered& result_;
  std::optional<SourceMap> sources_;
  std::vector<const Decl*> declarations_;
  bool isLowering_ = false;
};

class PreambleWatcher : public PreambleCallbacks {
 public:
  explicit PreambleWatcher(Run& run, Lowered& result) : run_(run), result_(result) {}

  void BeforeExecute(CompilerInstance& compiler) override {
    run_.begin(compiler);
    compiler.createSema(TU_Prefix, nullptr);
    declareUnknownNames(compiler.getSema(), result_);
  }
  std::unique_ptr<PPCallbacks> createPPCallbacks() override { return run_.watchPreprocessor(); }
  void HandleTopLevelDecl(DeclGroupRef group) override { run_.add(group); }
  bool shouldSkipFunctionBody(Decl* function) override { return run_.skipsBodyOf(*function); }
  void AfterExecute(CompilerInstance& compiler) override { run_.lower(compiler); }

 private:
  Run& run_;
  Lowered& result_;
};

class ParseAction : public ASTFrontendAction {
 public:
  ParseAction(Run& run, Lowered& result) : run_(run), result_(result) {}

 private:
  class Consumer : public ASTConsumer {
   public:
    explicit Consumer(Run& run) : run_(run) {}
    bool HandleTopLevelDecl(DeclGroupRef group) override {
      run_.add(group);
      return true;
    }
    void HandleInterestingDecl(DeclGroupRef) override {}
    bool shouldSkipFunctionBody(Decl* function) override { return run_.skipsBodyOf(*function); }

   private:
    Run& run_;
  };

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance&, StringRef) override {
    return std::make_unique<Consumer>(run_);
  }

  void ExecuteAction() override {
    CompilerInstance& compiler = getCompilerInstance();
    run_.begin(compiler);
    compiler.getPreprocessor().addPPCallbacks(run_.watchPreprocessor());
    compiler.createSema(getTranslationUnitKind(), nullptr);
    declareUnknownNames(compiler.getSema(), result_);
    ASTFrontendAction::ExecuteAction();
    run_.lower(compiler);
  }

  Run& run_;
  Lowered& result_;
};

std::shared_ptr<CompilerInvocation> invocationFor(const std::vector<std::string>& arguments) {
  DiagnosticOptions options;
  DiagnosticsEngine diagnostics(DiagnosticIDs::create(), options, new IgnoringDiagConsumer);
  const auto words = llvm::map_to_vector(arguments, [](const std::string& word) { return word.c_str(); });
  auto invocation = std::make_shared<CompilerInvocation>();
  if (!CompilerInvocation::CreateFromArgs(*invocation, words, diagnostics)) {
    throw std::runtime_error("Clang rejects the flags: " + llvm::join(arguments, " "));
  }
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getFrontendOpts().SkipFunctionBodies = true;
  invocation->getFrontendOpts().AllowPCMWithCompilerErrors = true;
  invocation->getPreprocessorOpts().AllowPCHWithCompilerErrors = true;
  // `#pragma clang __debug crash` and its like.
  invocation->getPreprocessorOpts().DisablePragmaDebugCrash = true;
  invocation->getLangOpts().RecoveryAST = true;
  invocation->getLangOpts().RecoveryASTType = true;
  return invocation;
}

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

void compile(const ParseRequest& request, std::shared_ptr<CompilerInvocation> invocation, FileSystem files,
             Lowered& result) {
  Run run(request, result);
  CompilerInstance compiler(std::move(invocation));
  compiler.setVirtualFileSystem(std::move(files));
  compiler.createDiagnostics(&run, false);
  compiler.createFileManager();
  ParseAction action(run, result);
  if (!compiler.createTarget() || !action.BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.front())) {
    throw std::runtime_error("Clang can't start on " + request.path.str());
  }
  llvm::consumeError(action.Execute());
  action.EndSourceFile();
}

}  // namespace

struct Parser::OpenFile {
  Name path;
  std::vector<std::string> arguments;
  std::vector<Name> headers;
  std::optional<PrecompiledPreamble> preamble;
  Lowered lowered;  ///< What the preamble holds.

  /// Leaves `preamble` empty if there can't be one.
  void refresh(const ParseRequest& request, const std::vector<std::string>& wanted,
               const CompilerInvocation& invocation, const llvm::MemoryBuffer& text, const FileSystem& files) {
    const PreambleBounds bounds = ComputePreambleBounds(invocation.getLangOpts(), text, 0);
    if (preamble && arguments == wanted && headers == request.headers &&
        preamble->CanReuse(invocation, text, bounds, *files))
      return;
    *this = {.path = path, .arguments = wanted, .headers = request.headers, .lowered = startUnit(request)};
    if (bounds.Size == 0) return;
    Run run(request, lowered);
    PreambleWatcher watcher(run, lowered);
    DiagnosticOptions options = invocation.getDiagnosticOpts();
    const auto diagnostics = CompilerInstance::createDiagnostics(*files, options, &run, false);
    auto built = PrecompiledPreamble::Build(invocation, &text, bounds, diagnostics, files,
                                            std::make_shared<PCHContainerOperations>(),
                                            /*StoreInMemory=*/true, "", watcher);
    if (built) preamble = std::move(*built);
  }
};

Parser::Parser() = default;
Parser::~Parser() = default;

ir::Unit Parser::parse(const ParseRequest& request) {
  FileSystem files = fileSystemFor(request);
  const auto outlines = outlinesOf(request, *files);
  const std::vector<std::string> arguments = compilerArguments(request, outlines);
  std::shared_ptr<CompilerInvocation> invocation = invocationFor(arguments);
  Lowered result = startUnit(request);
  if (request.isOpen) {
    const auto known = std::ranges::find(openFiles_, request.path, &OpenFile::path);
    if (known == openFiles_.end()) openFiles_.push_front({.path = request.path});
    if (known != openFiles_.end()) openFiles_.splice(openFiles_.begin(), openFiles_, known);
    if (openFiles_.size() > maxOpenFiles) openFiles_.pop_back();
    OpenFile& open = openFiles_.front();
    std::unique_ptr<llvm::MemoryBuffer> text = llvm::MemoryBuffer::getMemBuffer(request.text, request.path.str());
    open.refresh(request, arguments, *invocation, *text, files);
    if (open.preamble) {
      open.preamble->AddImplicitPreamble(*invocation, files, text.release());
      result = open.lowered;
    }
  }
  compile(request, std::move(invocation), std::move(files), result);
  return finishUnit(std::move(result), outlines);
}

}  // namespace mpils::frontend
