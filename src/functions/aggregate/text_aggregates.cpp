// string_agg.
#include <mutex>

#include "common/error.h"
#include "functions/aggregate/held_rows.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Room for the results of several workers in one arena, which each locks once for many of them.
class SharedText {
 public:
  SharedText(Arena& arena, std::size_t worker_count) : arena_(arena), rooms_(worker_count) {}

  // kSimdPadding more bytes may be written.
  char* allocate(std::size_t bytes, std::size_t worker) {
    constexpr std::size_t kRoomBytes = 16 << 10;
    std::span<char>& room = rooms_[worker].free;
    if (bytes >= room.size()) {
      const std::scoped_lock lock(mutex_);
      room = {arena_.allocate<char>(bytes + kRoomBytes), bytes + kRoomBytes};
    }
    return std::exchange(room, room.subspan(bytes)).data();
  }

 private:
  struct alignas(64) Room {
    std::span<char> free;
  };

  std::mutex mutex_;
  Arena& arena_;  // Guarded by mutex_.
  std::vector<Room> rooms_;
};

char* append(const StringRef& text, char* out) {
  if (text.is_inline()) {
    std::memcpy(out, text.data(), StringRef::kInlineBytes);
  } else {
    std::memcpy(out, text.data(), text.size());
  }
  return out + text.size();
}

std::span<const StringRef> texts_of(const HeldGroup& group, const Dictionary* dictionary) {
  if (dictionary == nullptr) return {group.values<StringRef>(), group.count()};
  const auto* codes = group.values<std::int64_t>();
  auto* texts = group.scratch().allocate<StringRef>(group.count());
  for (std::size_t i = 0; i < group.count(); ++i) texts[i] = dictionary->values.values<StringRef>()[codes[i]];
  return {texts, group.count()};
}

std::optional<AggregateRecipe> choose_joined(AggregateArguments /*arguments*/) {
  return AggregateRecipe{{TypeId::kVarchar}, TypeId::kVarchar, {&kHeldSequence}, finish_joined};
}

Value separator_or_comma(std::span<const Value> constants) {
  return constants.empty() ? Value::varchar(",") : constants[0];
}

}  // namespace

Vector finish_joined(const FinishInput& input) {
  if (input.parameter->is_null()) return flatten(null_vector(Lane::kString), input.group_count, input.arena);
  const StringRef separator(input.parameter->as_string());
  const Dictionary* dictionary = input.arguments[0].layout().dictionary;
  auto* results = input.arena.allocate_zeroed<StringRef>(input.group_count);
  SharedText room(input.arena, input.tasks->thread_count());
  const auto join = [&](std::size_t index, const HeldGroup& group, std::size_t worker) {
    const std::span<const StringRef> texts = texts_of(group, dictionary);
    std::size_t size = separator.size() * (texts.size() - 1);
    for (const StringRef& text : texts) size += text.size();
    if (size > kMaxStringBytes) {
      throw Error(ErrorCode::kOutOfRange, "a group would make a value of {} bytes, and one holds at most {}", size,
                  kMaxStringBytes);
    }
    char* const joined = room.allocate(size, worker);
    char* next = append(texts[0], joined);
    for (const StringRef& text : texts.subspan(1)) next = append(text, append(separator, next));
    results[index] = StringRef::from_padded(joined, size);
  };
  return flat_vector(results, for_each_held_group(input, join));
}

void add_text_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back({.info = {.name = "string_agg",
                                .aliases = {"listagg", "group_concat"},
                                .parameters = "x[, separator]",
                                .doc = "The text of each x, with the separator or a comma in between.",
                                .example = {"string_agg(x, '-' ORDER BY x) FROM (VALUES ('b'), ('a')) t(x)", "a-b"}},
                       .accepts = "ANY[, VARCHAR]",
                       .choose = choose_joined,
                       .constants = {{TypeId::kVarchar}, 1, separator_or_comma}});
}

}  // namespace tiercel
