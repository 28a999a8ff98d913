#include <algorithm>

#include "analysis/frontend/fortran/parser/reader.h"

namespace mpils::flang {

/// An I/O statement. Specifiers that no analysis tells apart are named "in" if they are read and "out" if written.
struct Reader::Transfer {
  Expr call;
  Name endLabel;
  Name errorLabel;

  void add(std::string_view name, Expr value) { call.operands.push_back(fortran::keyword(name, std::move(value))); }

  /// A branch on END= or ERR= tests IOSTAT=.
  void finish(Body& out) {
    const auto given = std::ranges::find_if(call.operands, [](const Expr& operand) {
      return operand.kind == ExprKind::Keyword && operand.name == "iostat";
    });
    const Expr status = given == call.operands.end() ? fortran::identifier("%iostat", {}) : given->operands[0];
    if (given == call.operands.end() && !(endLabel.empty() && errorLabel.empty())) add("iostat", status);
    out.push_back(fortran::statement(std::move(call)));
    for (const auto& [op, label] : {std::pair(ir::Op::Less, endLabel), std::pair(ir::Op::Greater, errorLabel)}) {
      if (!label.empty()) out.push_back(gotoIf(fortran::binary(op, status, fortran::integer(0)), label));
    }
  }
};

template <class T>
void Reader::specify(const T& node, Transfer& transfer) {
  using Inquire = fp::InquireSpec;
  if constexpr (OneOf<T, fp::IoUnit>) {
    if (!std::holds_alternative<fp::Star>(node.u)) transfer.add("unit", expr(node));
  } else if constexpr (OneOf<T, fp::FileUnitNumber>) {
    transfer.add("unit", expr(node));
  } else if constexpr (OneOf<T, fp::Format>) {
    if (const auto* format = std::get_if<fp::Expr>(&node.u)) transfer.add("fmt", expr(*format));
  } else if constexpr (OneOf<T, fp::Name>) {
    transfer.add("fmt", expr(node));
  } else if constexpr (OneOf<T, fp::FileNameExpr>) {
    transfer.add("file", expr(node));
  } else if constexpr (OneOf<T, fp::StatVariable>) {
    transfer.add("iostat", expr(node));
  } else if constexpr (OneOf<T, fp::ConnectSpec::Newunit>) {
    transfer.add("newunit", expr(node));
  } else if constexpr (OneOf<T, fp::EndLabel, fp::EorLabel>) {
    transfer.endLabel = labelName(node.v);
  } else if constexpr (OneOf<T, fp::ErrLabel>) {
    transfer.errorLabel = labelName(node.v);
  } else if constexpr (OneOf<T, Inquire::CharVar, Inquire::IntVar, Inquire::LogVar>) {
    transfer.add("out", expr(std::get<1>(node.t)));
  } else if constexpr (OneOf<T, fp::InquireStmt::Iolength>) {
    transfer.add("out", expr(std::get<0>(node.t)));
  } else if constexpr (OneOf<T, fp::MsgVariable, fp::IdVariable, fp::IoControlSpec::Size>) {
    transfer.add("out", expr(node));
  } else if constexpr (OneOf<T, fp::IoControlSpec::Pos, fp::IoControlSpec::Rec, fp::ConnectSpec::Recl>) {
    transfer.add("in", expr(node));
  } else if constexpr (OneOf<T, fp::StatusExpr, fp::IdExpr, fp::IoControlSpec::Asynchronous>) {
    return;
  } else if constexpr (requires { node.has_value(); }) {
    if (node) specify(*node, transfer);
  } else if constexpr (requires { node.begin(); }) {
    for (const auto& part : node) specify(part, transfer);
  } else if constexpr (Wrapping<T>) {
    specify(node.v, transfer);
  } else if constexpr (Choosing<T>) {
    std::visit([&](const auto& choice) { specify(choice, transfer); }, node.u);
  }
}

template <class T>
void Reader::dataTransfer(const T& node, Transfer& transfer) {
  specify(node.iounit, transfer);
  specify(node.format, transfer);
  specify(node.controls, transfer);
  for (const auto& item : node.items) transfer.call.operands.push_back(expr(item));
}

/// False if `node` is no I/O statement.
bool Reader::transfer(const fp::ActionStmt& node, Body& out) {
  using Fortran::common::Indirection;
  using ir::Builtin;
  Transfer transfer;
  const auto control = [&]<class T>(std::type_identity<T>, std::string_view name) {
    const auto* found = std::get_if<Indirection<T>>(&node.u);
    if (!found) return;
    transfer.call = fortran::builtin(Builtin::FileControl, name, {});
    specify(found->value(), transfer);
  };
  if (const auto* read = std::get_if<Indirection<fp::ReadStmt>>(&node.u)) {
    transfer.call = fortran::builtin(Builtin::Input, "read", {});
    dataTransfer(read->value(), transfer);
  } else if (const auto* write = std::get_if<Indirection<fp::WriteStmt>>(&node.u)) {
    transfer.call = fortran::builtin(Builtin::Output, "write", {});
    dataTransfer(write->value(), transfer);
  } else if (const auto* print = std::get_if<Indirection<fp::PrintStmt>>(&node.u)) {
    transfer.call = fortran::builtin(Builtin::Output, "print", exprs(std::get<1>(print->value().t)));
    specify(std::get<0>(print->value().t), transfer);
  }
  control(std::type_identity<fp::OpenStmt>(), "open");
  control(std::type_identity<fp::CloseStmt>(), "close");
  control(std::type_identity<fp::InquireStmt>(), "inquire");
  control(std::type_identity<fp::FlushStmt>(), "flush");
  control(std::type_identity<fp::RewindStmt>(), "rewind");
  control(std::type_identity<fp::BackspaceStmt>(), "backspace");
  control(std::type_identity<fp::EndfileStmt>(), "endfile");
  control(std::type_identity<fp::WaitStmt>(), "wait");
  if (transfer.call.kind != ExprKind::Builtin) return false;
  transfer.finish(out);
  return true;
}

}  // namespace mpils::flang
