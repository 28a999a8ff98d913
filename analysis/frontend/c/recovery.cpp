#include "analysis/frontend/c/recovery.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/TypoCorrection.h>

#include "analysis/frontend/c/source_map.h"

namespace mpils::frontend {

using namespace clang;

namespace {

/// Judges an undeclared name by the tokens around it, as a reader would.
bool isUsedAsType(StringRef before, StringRef after, bool isInFunction) {
  const auto skip = [&] { after = after.drop_front(skipBlanks(after, 0)); };
  const auto takeWord = [&] {
    const StringRef word = after.take_while([](char c) { return isAsciiIdentifierContinue(c); });
    after = after.drop_front(word.size());
    skip();
    return !word.empty() && isAsciiIdentifierStart(word.front());
  };
  before = before.rtrim();
  // Alone on its line in a body, it is a statement being typed, and must not swallow the next one.
  const bool isUnfinished = isInFunction && after.take_front(skipBlanks(after, 0)).contains('\n');
  skip();
  if (!after.empty() && isAsciiIdentifierStart(after.front())) return !isUnfinished;
  if (before.ends_with("new") || (before.ends_with("<") && (after.starts_with(">") || after.starts_with("*>"))))
    return true;
  if (after.starts_with(")")) {
    // A cast, unless the parentheses belong to a call or a condition.
    const StringRef outer = before.drop_back(before.empty() ? 0 : 1).rtrim();
    const bool standsAlone = before.ends_with("(") &&
                             (outer.empty() || !isAsciiIdentifierContinue(outer.back()) || outer.ends_with("return"));
    after = after.drop_front();
    skip();
    return standsAlone && !after.empty() && isAsciiIdentifierContinue(after.front());
  }
  if (!after.starts_with("*") && !after.starts_with("&")) return false;
  after = after.ltrim("*& \t");
  if (after.starts_with(")") || after.starts_with(",") || after.starts_with(">")) return true;
  const StringRef line = before.substr(before.rfind('\n') + 1).ltrim();
  const bool startsStatement = before.empty() || StringRef(";{}").contains(before.back()) || before.ends_with("*/") ||
                               line.contains("//") || line.starts_with("#");
  return takeWord() && (startsStatement || (after.starts_with("=") && !after.starts_with("==")));
}

class UnknownNames : public ExternalSemaSource {
 public:
  UnknownNames(Sema& sema, Lowered& result) : sema_(sema), context_(sema.getASTContext()), result_(result) {}

  TypoCorrection CorrectTypo(const DeclarationNameInfo& typo, int lookupKind, Scope*, CXXScopeSpec* qualifier,
                             CorrectionCandidateCallback& wanted, DeclContext* memberContext, bool,
                             const ObjCObjectPointerType*) override {
    IdentifierInfo* name = typo.getName().getAsIdentifierInfo();
    if (!name || lookupKind != Sema::LookupOrdinaryName || memberContext || (qualifier && qualifier->isNotEmpty()) ||
        !sema_.TUScope || sema_.inTemplateInstantiation() || typo.getLoc().isInvalid()) {
      return {};
    }
    const SourceManager& sources = sema_.getSourceManager();
    const auto [file, offset] = sources.getDecomposedSpellingLoc(typo.getLoc());
    const StringRef text = sources.getBufferDataOrNone(file).value_or("");
    const StringRef after = text.substr(offset + name->getLength());
    const StringRef next = after.drop_front(skipBlanks(after, 0));
    const bool mustBeType = wanted.WantTypeSpecifiers && !wanted.WantExpressionKeywords &&
                            !wanted.WantRemainingKeywords && !next.starts_with("[");
    const bool isQualified = next.starts_with("const ") || next.starts_with("volatile ");
    const bool isType = mustBeType || isQualified ||
                        (wanted.WantTypeSpecifiers &&
                         isUsedAsType(text.take_front(offset), after, sema_.CurContext->isFunctionOrMethod()));
    if (next.starts_with("::") || (!isType && next.starts_with("(")) || (isType && next.starts_with("<"))) return {};
    NamedDecl* declaration = isType ? makeType(*name, typo.getLoc()) : makeValue(*name, typo.getLoc());
    TypoCorrection correction(declaration);
    correction.setCorrectionRange(nullptr, typo);
    // Clang trusts a correction to be of the kind that it asked for.
    // After a cast it asks for a type though it takes a value.
    const bool followsCast =
        text.take_front(offset).rtrim().ends_with(")") && !(context_.getLangOpts().CPlusPlus && next.starts_with("<"));
    if (!isQualified && !(followsCast && !isType) && !wanted.ValidateCandidate(correction)) return {};
    result_.undeclaredNames.insert(name->getName().str());
    if (isType) {
      result_.guessedTypes.insert(name->getName().str());
      const Sema::ContextRAII atTop(sema_, context_.getTranslationUnitDecl());
      sema_.PushOnScopeChains(declaration, sema_.TUScope);
    }
    return correction;
  }

 private:
  NamedDecl* makeType(IdentifierInfo& name, SourceLocation at) {
    const QualType type = name.isStr("bool") ? context_.BoolTy : context_.getBitIntType(false, unknownTypeBits);
    auto* alias = TypedefDecl::Create(context_, context_.getTranslationUnitDecl(), at, at, &name,
                                      context_.getTrivialTypeSourceInfo(type, at));
    alias->setImplicit();
    return alias;
  }

  /// Its type is that of a faulty expression, which every operator and call accepts.
  NamedDecl* makeValue(IdentifierInfo& name, SourceLocation at) {
    const QualType type = context_.getTypeOfExprType(RecoveryExpr::Create(context_, context_.DependentTy, at, at, {}),
                                                     TypeOfKind::Qualified);
    auto* variable =
        VarDecl::Create(context_, context_.getTranslationUnitDecl(), at, at, &name, type, nullptr, SC_Extern);
    variable->setImplicit();
    variable->setInvalidDecl();
    return variable;
  }

  Sema& sema_;
  ASTContext& context_;
  Lowered& result_;
};

class SemaInstantiator : public Instantiator {
 public:
  explicit SemaInstantiator(Sema& sema) : sema_(sema) {}

  void define(const FunctionDecl& declaration) override {
    auto& function = const_cast<FunctionDecl&>(declaration);
    if (function.isInvalidDecl() || function.isDeleted()) return;
    if (function.isImplicitlyInstantiable())
      sema_.InstantiateFunctionDefinition(function.getLocation(), &function, true);
  }

  const CXXDestructorDecl* destructorOf(const CXXRecordDecl& record) override {
    return sema_.LookupDestructor(const_cast<CXXRecordDecl*>(&record));
  }

  const Expr* construct(QualType type, std::span<const Expr* const> arguments, const Expr& at) override {
    if (type->isDependentType()) return nullptr;
    SmallVector<Expr*> mutableArguments;
    for (const Expr* argument : arguments) mutableArguments.push_back(const_cast<Expr*>(argument));
    const Sema::SFINAETrap trap(sema_);
    const EnterExpressionEvaluationContext evaluated(sema_, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    TypeSourceInfo* written =
        sema_.getASTContext().getTrivialTypeSourceInfo(type.getUnqualifiedType(), at.getBeginLoc());
    const ExprResult result =
        sema_.BuildCXXTypeConstructExpr(written, at.getBeginLoc(), mutableArguments, at.getEndLoc(), false);
    return result.isUsable() && !trap.hasErrorOccurred() ? result.get() : nullptr;
  }

 private:
  Sema& sema_;
};

}  // namespace

void declareUnknownNames(Sema& sema, Lowered& result) {
  sema.addExternalSource(llvm::makeIntrusiveRefCnt<UnknownNames>(sema, result));
}

std::vector<uint32_t> missingStatements(const ParseRequest& request, const std::vector<ParseError>& errors) {
  const StringRef text = request.text;
  std::vector<uint32_t> gaps;
  for (const ParseError& error : errors) {
    if (!error.wantsStatement || error.location.path != request.path) continue;
    const StringRef found = text.slice(error.location.begin, error.location.end);
    const StringRef before = text.take_front(error.location.begin);
    if ((found != "else" && found != "}") || before.empty() || !isWhitespace(before.back())) continue;
    // A line end may go only if it closes no comment or directive. A stray `else` has no gap before it.
    const StringRef line = before.drop_back().substr(before.drop_back().rfind('\n') + 1);
    const bool closesLine = before.back() == '\n' && (line.contains("//") || line.contains('#'));
    if (!closesLine && !StringRef(";}").contains(before.rtrim().take_back())) gaps.push_back(before.size() - 1);
  }
  return gaps;
}

std::unique_ptr<Instantiator> instantiatorFor(Sema& sema) { return std::make_unique<SemaInstantiator>(sema); }

}  // namespace mpils::frontend
