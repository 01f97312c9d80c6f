#include "gpu/operators/answers.h"

#include <algorithm>
#include <bit>

namespace tiercel::gpu {
namespace {

constexpr std::uint64_t kMaxQuestionsPerLaunch = std::uint64_t{1} << 14;
constexpr std::size_t kMaxRounds = 1024;

// One answer costs about what the CPU alone spends on some thousands of rows.
std::uint64_t affordable_answers(const Run& run, std::uint64_t position_count) {
  constexpr std::uint64_t kRowsPerAnswer = 4096;
  constexpr std::uint64_t kFewAnswers = 4096;
  constexpr std::uint64_t kManyAnswers = std::uint64_t{1} << 18;
  if (run.knobs().defer_period != 0) return kManyAnswers;
  return std::clamp(position_count / kRowsPerAnswer, kFewAnswers, kManyAnswers);
}

// The reverse of to_words().
Value decode(Run& run, const Type& type, UInt64 low, UInt64 high) {
  if (type.is_floating()) return Value::floating(type, std::bit_cast<double>(low));
  if (type.is_integral()) return Value::integral(type, static_cast<Int128>(UInt128{high} << 64 | low));
  std::string text(high, '\0');
  if (!text.empty()) run.stream().download(text.data(), low, text.size());
  run.stream().wait();
  return Value::varchar(std::move(text));
}

Answer evaluate(Run& run, const DeferredOperation& operation, const Question& question) {
  std::vector<Value> operands;
  for (std::size_t i = 0; i < operation.operands.size(); ++i) {
    operands.push_back(decode(run, operation.operands[i], question.words[1 + 2 * i], question.words[2 + 2 * i]));
  }
  const Value result = operation.evaluate(operands, run.query().memory);
  if (result.is_null()) throw NotOnDevice("a function that gives NULL in place of an error");
  if (result.type().is_floating()) return {question, std::bit_cast<UInt64>(result.as_floating()), 0};
  return {question, static_cast<UInt64>(result.as_integral()), static_cast<UInt64>(result.as_integral() >> 64)};
}

}  // namespace

void Answers::make_room_for_questions(Run& run, std::uint64_t position_count) {
  question_capacity_ = std::min(position_count, kMaxQuestionsPerLaunch);
  max_answers_ = affordable_answers(run, position_count);
  questions_ = run.device().allocate(question_capacity_ * sizeof(Question));
}

void Answers::answer(Run& run, std::span<const DeferredOperation> operations, std::uint64_t question_count) {
  if ((++round_count_ > kMaxRounds || answers_.size() + question_count > max_answers_) && !run.has_yielded_rows()) {
    throw NotOnDevice("a pipeline that defers so many rows");
  }
  std::vector<Question> questions(std::min(question_count, question_capacity_));
  run.stream().download(questions.data(), questions_.address(), questions.size() * sizeof(Question));
  run.stream().wait();
  std::sort(questions.begin(), questions.end());

  const auto known_count = static_cast<std::ptrdiff_t>(answers_.size());
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (i > 0 && !(questions[i - 1] < questions[i])) continue;
    run.query().check_interrupt();
    answers_.push_back(evaluate(run, operations[questions[i].words[0]], questions[i]));
  }
  std::inplace_merge(answers_.begin(), answers_.begin() + known_count, answers_.end(),
                     [](const Answer& a, const Answer& b) { return a.question < b.question; });
  uploaded_answers_ = run.stream().allocate_copy(answers_.data(), answers_.size() * sizeof(Answer));
}

DeferralView Answers::view(std::uint64_t forced_period) const {
  return {questions_.as<Question>(), question_capacity_, uploaded_answers_.as<Answer>(), answers_.size(),
          forced_period};
}

}  // namespace tiercel::gpu
