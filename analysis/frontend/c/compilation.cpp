#include "analysis/frontend/c/compilation.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclGroup.h>
#include <clang/Basic/DiagnosticIDs.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/PrecompiledPreamble.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTReader.h>
#include <clang/Serialization/ASTWriter.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "analysis/frontend/c/handle_style.h"
#include "analysis/frontend/c/recovery.h"
#include "analysis/frontend/c/source_map.h"

namespace mpils::frontend {

using namespace clang;

namespace {

std::string textOf(const Diagnostic& diagnostic) {
  SmallString<100> message;
  diagnostic.FormatDiagnostic(message);
  return message.str().str();
}

/// Watches one run of Clang, over a preamble or over the rest of a file, and lowers what it parsed.
class Run : public DiagnosticConsumer {
 public:
  Run(const ParseRequest& request, Lowered& result, BodyReuse* reuse = nullptr)
      : request_(request), result_(result), reuse_(reuse) {}

  void begin(CompilerInstance& compiler, TranslationUnitKind kind) {
    sources_.emplace(compiler.getSourceManager(), compiler.getLangOpts(), request_);
    compiler.createSema(kind, nullptr);
    sema_ = &compiler.getSema();
    declareUnknownNames(*sema_, result_);
  }

  std::unique_ptr<PPCallbacks> watchPreprocessor() { return std::make_unique<Directives>(*this); }
  void add(DeclGroupRef group) { declarations_.insert(declarations_.end(), group.begin(), group.end()); }
  bool skipsBodyOf(const Decl& function) {
    if (sources_->originOf(function.getLocation()) != Origin::Project) return true;
    if (!reuse_ || function.isTemplated() || !function.getLocation().isFileID()) return false;
    const Location name = sources_->locate(function.getLocation());
    return name.path == request_.path && reuse_->takeOver(name.begin);
  }

  Roots rootsIn(ASTWriter& writer) {
    Roots roots;
    for (const Decl* declaration : declarations_) {
      const bool mayHoldCode = declaration->hasBody() || isa<VarDecl>(declaration);
      if (mayHoldCode && sources_->originOf(declaration->getLocation()) == Origin::Project)
        roots.push_back(writer.GetDeclRef(declaration));
    }
    return roots;
  }

  void lower(CompilerInstance& compiler, std::vector<const Decl*> roots = {}) {
    isLowering_ = true;
    // Lowering may instantiate templates, and so add declarations.
    llvm::append_range(roots, std::exchange(declarations_, {}));
    lowerDeclarations(compiler.getASTContext(), *sources_, *instantiatorFor(compiler.getSema()), roots, result_);
  }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level == DiagnosticsEngine::Note && awaitsNotes_) {
      result_.errors.back().hintsAtPointerHandles |= hintsAtPointerHandles(textOf(diagnostic));
      result_.errors.back().involvesToolchain |= isInToolchain(diagnostic);
    }
    if (level < DiagnosticsEngine::Error) return;
    awaitsNotes_ = !isLowering_ && sources_ && sources_->originOf(diagnostic.getLocation()) == Origin::Project;
    if (!awaitsNotes_) return;
    result_.hasErrorsInInstances |= sema_->inTemplateInstantiation();
    const unsigned id = diagnostic.getID();
    const std::string message = textOf(diagnostic);
    result_.errors.push_back(
        {.location = sources_->locate(diagnostic.getLocation()),
         .isSyntax = id < diag::DIAG_START_AST,
         .wantsStatement = id == diag::err_expected_expression || id == diag::err_expected_statement,
         .message = message,
         .hintsAtPointerHandles = hintsAtPointerHandles(message),
         .involvesToolchain = isInToolchain(diagnostic)});
  }

 private:
  bool isInToolchain(const Diagnostic& diagnostic) {
    const SourceLocation place = diagnostic.getLocation();
    return place.isValid() &&
           sources_->originOf(diagnostic.getSourceManager().getSpellingLoc(place)) == Origin::Toolchain;
  }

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
      const Name path = run_.sources_->pathOf(file);
      if (origin == Origin::Project && path != run_.request_.path) run_.result_.unit.includes.push_back(path);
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
  BodyReuse* reuse_;
  Sema* sema_ = nullptr;
  std::optional<SourceMap> sources_;
  std::vector<const Decl*> declarations_;
  bool isLowering_ = false;
  bool awaitsNotes_ = false;  ///< Of the last error in `result_`.
};

class PreambleWatcher : public PreambleCallbacks {
 public:
  PreambleWatcher(Run& run, Roots* roots) : run_(run), roots_(roots) {}

  void BeforeExecute(CompilerInstance& compiler) override { run_.begin(compiler, TU_Prefix); }
  std::unique_ptr<PPCallbacks> createPPCallbacks() override { return run_.watchPreprocessor(); }
  void HandleTopLevelDecl(DeclGroupRef group) override { run_.add(group); }
  bool shouldSkipFunctionBody(Decl* function) override { return run_.skipsBodyOf(*function); }
  void AfterExecute(CompilerInstance& compiler) override {
    if (!roots_) run_.lower(compiler);
  }
  void AfterPCHEmitted(ASTWriter& writer) override {
    if (roots_) *roots_ = run_.rootsIn(writer);
  }

 private:
  Run& run_;
  Roots* roots_;
};

class ParseAction : public ASTFrontendAction {
 public:
  ParseAction(Run& run, const Roots& roots) : run_(run), roots_(roots) {}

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
    run_.begin(compiler, getTranslationUnitKind());
    compiler.getPreprocessor().addPPCallbacks(run_.watchPreprocessor());

    ASTFrontendAction::ExecuteAction();
    std::vector<const Decl*> inherited;
    for (const LocalDeclID id : roots_) {
      ASTReader& reader = *compiler.getASTReader();
      inherited.push_back(reader.GetLocalDecl(reader.getModuleManager().getPrimaryModule(), id));
    }
    run_.lower(compiler, std::move(inherited));
  }

  Run& run_;
  const Roots& roots_;
};

}  // namespace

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

std::optional<PrecompiledPreamble> precompile(const ParseRequest& request, const CompilerInvocation& invocation,
                                              const FileSystem& files, Lowered& result, Roots* roots) {
  const auto text = llvm::MemoryBuffer::getMemBuffer(request.text, request.path.str());
  const PreambleBounds bounds = ComputePreambleBounds(invocation.getLangOpts(), *text, 0);
  if (bounds.Size == 0) return std::nullopt;
  Run run(request, result);
  PreambleWatcher watcher(run, roots);
  DiagnosticOptions options = invocation.getDiagnosticOpts();
  const auto diagnostics = CompilerInstance::createDiagnostics(*files, options, &run, false);
  auto built = PrecompiledPreamble::Build(invocation, text.get(), bounds, diagnostics, files,
                                          std::make_shared<PCHContainerOperations>(),
                                          /*StoreInMemory=*/true, "", watcher);
  return built ? std::optional(std::move(*built)) : std::nullopt;
}

void compile(const ParseRequest& request, std::shared_ptr<CompilerInvocation> invocation, FileSystem files,
             Lowered& result, BodyReuse* reuse, const Roots& roots) {
  Run run(request, result, reuse);
  CompilerInstance compiler(std::move(invocation));
  compiler.setVirtualFileSystem(std::move(files));
  compiler.createDiagnostics(&run, false);
  compiler.createFileManager();
  ParseAction action(run, roots);
  if (!compiler.createTarget() || !action.BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.front())) {
    throw std::runtime_error("Clang can't start on " + request.path.str());
  }
  llvm::consumeError(action.Execute());
  action.EndSourceFile();
}

}  // namespace mpils::frontend
