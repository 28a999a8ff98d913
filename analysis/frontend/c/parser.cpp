#include "analysis/frontend/c/parser.h"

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
#include <llvm/ADT/SmallVectorExtras.h>

#include "analysis/frontend/c/arguments.h"
#include "analysis/frontend/c/files.h"
#include "analysis/frontend/c/finish.h"
#include "analysis/frontend/c/handle_style.h"
#include "analysis/frontend/c/recovery.h"
#include "analysis/frontend/c/reuse.h"
#include "analysis/frontend/c/source_map.h"

namespace mpils::frontend {

using namespace clang;

namespace {

/// Each holds a precompiled preamble in memory: some megabytes for C++.
constexpr size_t maxOpenFiles = 8;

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

  void lower(CompilerInstance& compiler) {
    isLowering_ = true;
    // Lowering may instantiate templates, and so add declarations.
    const std::vector<const Decl*> roots = std::move(declarations_);
    lowerDeclarations(compiler.getASTContext(), *sources_, *instantiatorFor(compiler.getSema()), roots, result_);
  }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level == DiagnosticsEngine::Note && awaitsNotes_)
      result_.errors.back().hintsAtPointerHandles |= hintsAtPointerHandles(textOf(diagnostic));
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
         .hintsAtPointerHandles = hintsAtPointerHandles(message)});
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
  explicit PreambleWatcher(Run& run) : run_(run) {}

  void BeforeExecute(CompilerInstance& compiler) override { run_.begin(compiler, TU_Prefix); }
  std::unique_ptr<PPCallbacks> createPPCallbacks() override { return run_.watchPreprocessor(); }
  void HandleTopLevelDecl(DeclGroupRef group) override { run_.add(group); }
  bool shouldSkipFunctionBody(Decl* function) override { return run_.skipsBodyOf(*function); }
  void AfterExecute(CompilerInstance& compiler) override { run_.lower(compiler); }

 private:
  Run& run_;
};

class ParseAction : public ASTFrontendAction {
 public:
  explicit ParseAction(Run& run) : run_(run) {}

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
    run_.lower(compiler);
  }

  Run& run_;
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
             Lowered& result, BodyReuse* reuse = nullptr) {
  Run run(request, result, reuse);
  CompilerInstance compiler(std::move(invocation));
  compiler.setVirtualFileSystem(std::move(files));
  compiler.createDiagnostics(&run, false);
  compiler.createFileManager();
  ParseAction action(run);
  if (!compiler.createTarget() || !action.BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.front())) {
    throw std::runtime_error("Clang can't start on " + request.path.str());
  }
  llvm::consumeError(action.Execute());
  action.EndSourceFile();
}

}  // namespace

struct Parser::OpenFile {
  Name path;
  HandleStyle style = HandleStyle::Integers;
  std::vector<std::string> arguments;
  std::vector<Name> headers;
  std::optional<PrecompiledPreamble> preamble;
  Lowered lowered;  ///< What the preamble holds.
  std::optional<PreviousParse> previous;
  LookupLog lookups;  ///< Of both. Clang's own test misses most files that appear, and changes within a second.

  /// Leaves `preamble` empty if there can't be one.
  void refresh(const ParseRequest& request, const std::vector<std::string>& wanted,
               const CompilerInvocation& invocation, const llvm::MemoryBuffer& text, const FileSystem& files) {
    const PreambleBounds bounds = ComputePreambleBounds(invocation.getLangOpts(), text, 0);
    if (preamble && arguments == wanted && headers == request.headers && lookups.holds(request) &&
        preamble->CanReuse(invocation, text, bounds, *files))
      return;
    *this = {
        .path = path, .style = style, .arguments = wanted, .headers = request.headers, .lowered = startUnit(request)};
    if (bounds.Size == 0) return;
    Run run(request, lowered);
    PreambleWatcher watcher(run);
    DiagnosticOptions options = invocation.getDiagnosticOpts();
    const auto diagnostics = CompilerInstance::createDiagnostics(*files, options, &run, false);
    auto built = PrecompiledPreamble::Build(invocation, &text, bounds, diagnostics, files,
                                            std::make_shared<PCHContainerOperations>(),
                                            /*StoreInMemory=*/true, "", watcher);
    if (built) preamble = std::move(*built);
  }

  Lowered compileOnPreamble(const ParseRequest& request, const CompilerInvocation& plain, FileSystem files,
                            BodyReuse* reuse) const {
    auto invocation = std::make_shared<CompilerInvocation>(plain);
    const std::string& text = reuse ? reuse->hollowText() : request.text;
    preamble->AddImplicitPreamble(*invocation, files, llvm::MemoryBuffer::getMemBuffer(text, path.str()).release());
    Lowered result = lowered;
    compile(request, std::move(invocation), std::move(files), result, reuse);
    return result;
  }

  Lowered reparse(const ParseRequest& request, const CompilerInvocation& invocation, const FileSystem& files) {
    // A file that is included below the preamble may have changed unnoticed.
    const bool mayReuse = previous && previous->lowered.unit.includes.size() == lowered.unit.includes.size();
    std::optional<BodyReuse> reuse;
    if (mayReuse) reuse.emplace(*previous, request.text);
    Lowered result = compileOnPreamble(request, invocation, files, reuse ? &*reuse : nullptr);
    if (reuse && !reuse->complete(result)) result = compileOnPreamble(request, invocation, files, nullptr);
    dropUnusedRecords(result);
    previous = {request.text, result};
    return result;
  }
};

Parser::Parser() = default;
Parser::~Parser() = default;

ir::Unit Parser::parse(const ParseRequest& request) {
  LookupLog lookups;
  const auto outlines = outlinesOf(request, *fileSystemFor(request, lookups));
  const std::vector<std::string> arguments = compilerArguments(request, outlines);
  const auto lowerText = [&](const ParseRequest& text) {
    return lowerInFittingStyle([&](HandleStyle style) { return lower(text, arguments, style, lookups); });
  };
  Lowered result = lowerText(request);
  const std::vector<uint32_t> gaps = missingStatements(request, result.errors);
  if (!gaps.empty()) {
    ParseRequest repaired = request;
    for (const uint32_t gap : gaps) repaired.text[gap] = ';';
    result = lowerText(repaired);
    for (const uint32_t gap : gaps)
      result.errors.push_back({.location = {request.path, gap, gap}, .message = "expected statement"});
  }
  ir::Unit unit = finishUnit(std::move(result), outlines);
  unit.lookups = lookups.besides(unit.includes);
  return unit;
}

Lowered Parser::lower(const ParseRequest& request, std::vector<std::string> arguments, HandleStyle style,
                      LookupLog& lookups) {
  llvm::append_range(arguments, argumentsFor(style));
  FileSystem files = fileSystemFor(request, lookups);
  std::shared_ptr<CompilerInvocation> invocation = invocationFor(arguments);
  if (request.isOpen) {
    const auto known = std::ranges::find_if(
        openFiles_, [&](const OpenFile& file) { return file.path == request.path && file.style == style; });
    if (known == openFiles_.end()) openFiles_.push_front({.path = request.path, .style = style});
    if (known != openFiles_.end()) openFiles_.splice(openFiles_.begin(), openFiles_, known);
    if (openFiles_.size() > maxOpenFiles) openFiles_.pop_back();
    OpenFile& open = openFiles_.front();
    open.refresh(request, arguments, *invocation, *llvm::MemoryBuffer::getMemBuffer(request.text, request.path.str()),
                 files);
    if (open.preamble) {
      lookups.add(open.lookups);
      Lowered result = open.reparse(request, *invocation, files);
      open.lookups = lookups;
      return result;
    }
  }
  Lowered result = startUnit(request);
  compile(request, std::move(invocation), std::move(files), result);
  dropUnusedRecords(result);
  return result;
}

}  // namespace mpils::frontend
