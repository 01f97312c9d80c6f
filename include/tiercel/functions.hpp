// Makes the vectorized callbacks of tiercel.h out of C++ code that is written for one row. See Database in tiercel.hpp.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <new>
#include <ranges>

#include "tiercel/arrow_makers.hpp"
#include "tiercel/values.hpp"

namespace tiercel {
inline namespace v1 {

// A volatile function may give another value for the same arguments, so it is called for every row.
enum class Volatility { kStable, kVolatile };

namespace detail {

template <typename T>
struct WithoutOptional : std::type_identity<T> {};
template <typename T>
struct WithoutOptional<std::optional<T>> : std::type_identity<T> {};
template <typename T>
using Bare = typename WithoutOptional<T>::type;

template <typename T>
inline constexpr bool kIsBytes =
    std::same_as<T, std::string> || std::same_as<T, std::string_view> || std::same_as<T, Blob>;

// How Arrow holds a value of fixed width.
template <typename T>
using Stored = std::conditional_t<std::same_as<T, Date>, std::int32_t,
                                  std::conditional_t<std::same_as<T, Timestamp>, std::int64_t, T>>;

struct TypeNames {
  const char* sql;
  const char* arrow;
};

template <typename T>
constexpr TypeNames type_names() {
  if constexpr (kIsOptional<T>) {
    return type_names<Bare<T>>();
  } else if constexpr (std::same_as<T, bool>) {
    return {"BOOLEAN", "b"};
  } else if constexpr (std::integral<T>) {
    constexpr TypeNames kSigned[] = {{"TINYINT", "c"}, {"SMALLINT", "s"}, {"INTEGER", "i"}, {"BIGINT", "l"}};
    constexpr TypeNames kUnsigned[] = {{"UTINYINT", "C"}, {"USMALLINT", "S"}, {"UINTEGER", "I"}, {"UBIGINT", "L"}};
    return (std::is_signed_v<T> ? kSigned : kUnsigned)[sizeof(T) == 8 ? 3 : sizeof(T) / 2];
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    return sizeof(T) == 4 ? TypeNames{"FLOAT", "f"} : TypeNames{"DOUBLE", "g"};
  } else if constexpr (kIsBytes<T>) {
    return std::same_as<T, Blob> ? TypeNames{"BLOB", "z"} : TypeNames{"VARCHAR", "u"};
  } else {
    static_assert(std::same_as<T, Date> || std::same_as<T, Timestamp>, "a function cannot take or give this type");
    return std::same_as<T, Date> ? TypeNames{"DATE", "tdD"} : TypeNames{"TIMESTAMP", "tsu:"};
  }
}

inline bool bit_at(const void* bits, std::size_t row) {
  return (static_cast<const std::uint8_t*>(bits)[row / 8] >> row % 8 & 1) != 0;
}

// A column of arguments, whose offset is always 0.
template <typename T>
class ColumnReader {
 public:
  explicit ColumnReader(const ArrowArray& column)
      : validity_(column.null_count != 0 ? column.buffers[0] : nullptr),
        values_(column.buffers[1]),
        bytes_(kIsBytes<Bare<T>> ? column.buffers[2] : nullptr) {}

  // Whether a T can hold the row.
  bool fits(std::size_t row) const { return kIsOptional<T> || is_valid(row); }
  T operator[](std::size_t row) const {
    if constexpr (kIsOptional<T>) {
      if (!is_valid(row)) return std::nullopt;
    }
    return value<Bare<T>>(row);
  }

 private:
  bool is_valid(std::size_t row) const { return validity_ == nullptr || bit_at(validity_, row); }

  template <typename Value>
  Value value(std::size_t row) const {
    if constexpr (std::same_as<Value, bool>) {
      return bit_at(values_, row);
    } else if constexpr (kIsBytes<Value>) {
      const auto* offsets = static_cast<const std::int32_t*>(values_) + row;
      return Value(static_cast<const typename Value::value_type*>(bytes_) + offsets[0],
                   static_cast<std::size_t>(offsets[1] - offsets[0]));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      return static_cast<const Value*>(values_)[row];
    } else {
      return Value(typename Value::duration(static_cast<const Stored<Value>*>(values_)[row]));
    }
  }

  const void* validity_;
  const void* values_;
  const void* bytes_;
};

// Takes each of up to `capacity` rows in turn, as a value or as a NULL.
template <typename T>
class ColumnWriter {
 public:
  explicit ColumnWriter(std::size_t capacity) : values_(new Slot[capacity + 1]), validity_(capacity / 8 + 1, 0xff) {
    if constexpr (kIsBytes<T>) values_[0] = 0;
    if constexpr (std::same_as<T, bool>) std::memset(values_.get(), 0, capacity / 8 + 1);
  }

  void set(std::size_t row, const std::optional<T>& value) { value ? set(row, *value) : set_null(row); }
  void set(std::size_t row, const T& value) {
    if constexpr (std::same_as<T, bool>) {
      values_[row / 8] |= static_cast<std::uint8_t>(value << row % 8);
    } else if constexpr (kIsBytes<T>) {
      bytes_.append(reinterpret_cast<const char*>(value.data()), value.size());
      if (!std::in_range<std::int32_t>(bytes_.size()))
        throw Error(TIERCEL_ERROR_LIMIT_EXCEEDED, "a batch has over 2 GiB");
      values_[row + 1] = static_cast<std::int32_t>(bytes_.size());
    } else if constexpr (std::is_arithmetic_v<T>) {
      values_[row] = value;
    } else {
      const auto ticks = value.time_since_epoch().count();
      if (!std::in_range<Slot>(ticks)) throw Error(TIERCEL_ERROR_OUT_OF_RANGE, "the date is out of range");
      values_[row] = static_cast<Slot>(ticks);
    }
  }
  void set_null(std::size_t row) {
    set(row, T{});
    validity_[row / 8] ^= static_cast<std::uint8_t>(1 << row % 8);
    ++null_count_;
  }

  std::size_t text_bytes() const { return bytes_.size(); }

  ArrowOwner<ArrowArray> finish(std::size_t row_count) && {
    const auto kept = std::make_shared<std::pair<ColumnWriter, std::array<const void*, 3>>>(
        std::move(*this), std::array<const void*, 3>());
    const ColumnWriter& column = kept->first;
    kept->second = {column.validity_.data(), column.values_.get(), column.bytes_.data()};
    ArrowArray array{};
    array.length = static_cast<std::int64_t>(row_count);
    array.null_count = column.null_count_;
    array.n_buffers = kIsBytes<T> ? 3 : 2;
    array.buffers = kept->second.data();
    return kept_alive(array, kept);
  }

 private:
  using Slot =
      std::conditional_t<kIsBytes<T>, std::int32_t, std::conditional_t<std::same_as<T, bool>, std::uint8_t, Stored<T>>>;

  std::unique_ptr<Slot[]> values_;
  std::vector<std::uint8_t> validity_;
  std::string bytes_;
  std::int64_t null_count_ = 0;
};

template <typename... Ts>
struct Parameters {
  static constexpr bool kSeesNulls = (kIsOptional<Ts> || ...);
  static constexpr std::array<const char*, sizeof...(Ts)> kTypes = {type_names<Ts>().sql...};

  static tiercel_signature signature(const std::string& name, const char* result) {
    return {name.c_str(), kTypes.data(), kTypes.size(), result};
  }

  // Calls take(row, arguments...), or skip(row) where an argument that is not optional is NULL.
  static void for_each_row(const ArrowArray& batch, const auto& take, const auto& skip, bool sees_nulls = kSeesNulls) {
    const auto loop = [&](const ColumnReader<Ts>... columns) {
      const auto count = static_cast<std::size_t>(batch.length);
      if (!sees_nulls) {
        for (std::size_t row = 0; row < count; ++row) take(row, columns[row]...);
      } else {
        for (std::size_t row = 0; row < count; ++row)
          (columns.fits(row) && ...) ? take(row, columns[row]...) : skip(row);
      }
    };
    [&]<std::size_t... kColumns>(std::index_sequence<kColumns...>) {
      loop(ColumnReader<Ts>(*batch.children[kColumns])...);
    }(std::index_sequence_for<Ts...>());
  }
};

template <typename Result, typename... Ts>
std::pair<std::remove_cvref_t<Result>, Parameters<std::remove_cvref_t<Ts>...>> split_signature(
    std::function<Result(Ts...)>);
template <typename Result, typename State, typename... Ts>
std::pair<void*, Parameters<std::remove_cvref_t<Ts>...>> split_signature(Result (State::*)(Ts...));
template <typename Function>
using SignatureOf = decltype(split_signature(std::function(std::declval<Function>())));

// Runs the host's code for a callback.
tiercel_error* caught(const auto& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Error& error) {
    return tiercel_error_new(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return tiercel_error_new(TIERCEL_ERROR_OUT_OF_MEMORY, "the system has run out of memory");
  } catch (const std::exception& exception) {
    return tiercel_error_new(TIERCEL_ERROR_INVALID_ARGUMENT, exception.what());
  } catch (...) {
    return tiercel_error_new(TIERCEL_ERROR_INVALID_ARGUMENT, "an exception of unknown type");
  }
}

template <typename T>
void destroy(void* context) {
  delete static_cast<T*>(context);
}

template <typename Function>
tiercel_scalar_function scalar_function(const std::string& name, Function function, Volatility volatility) {
  using Result = typename SignatureOf<Function>::first_type;
  using Arguments = typename SignatureOf<Function>::second_type;
  const auto call = [](void* context, const ArrowSchema*, const ArrowArray* batch, ArrowSchema*, ArrowArray* out) {
    return caught([&] {
      const Function& compute = *static_cast<const Function*>(context);
      const auto count = static_cast<std::size_t>(batch->length);
      ColumnWriter<Bare<Result>> values(count);
      Arguments::for_each_row(
          *batch, [&](std::size_t row, auto... arguments) { values.set(row, compute(std::move(arguments)...)); },
          [&](std::size_t row) { values.set_null(row); });
      *out = std::move(values).finish(count).take();
    });
  };
  return {Arguments::signature(name, type_names<Result>().sql),
          volatility == Volatility::kVolatile,
          Arguments::kSeesNulls,
          new Function(std::move(function)),
          call,
          destroy<Function>};
}

template <typename State>
tiercel_aggregate_function aggregate_function(const std::string& name, State initial) {
  static_assert(alignof(State) <= 16);
  using Result = std::remove_cvref_t<decltype(std::as_const(initial).result())>;
  using Arguments = typename decltype(split_signature(&State::add))::second_type;
  using States = void* const*;
  tiercel_aggregate_function function{};
  function.signature = Arguments::signature(name, type_names<Result>().sql);
  function.sees_nulls = Arguments::kSeesNulls;
  function.state_bytes = sizeof(State);
  function.initialize = [](void* context, void* state) {
    return caught([&] { new (state) State(*static_cast<const State*>(context)); });
  };
  function.update = [](void*, States states, const ArrowSchema*, const ArrowArray* batch) {
    const auto add = [&](std::size_t row, auto... arguments) {
      static_cast<State*>(states[row])->add(std::move(arguments)...);
    };
    return caught([&] { Arguments::for_each_row(*batch, add, [](std::size_t) {}); });
  };
  function.merge = [](void*, States targets, States sources, std::size_t count) {
    return caught([&] {
      for (std::size_t i = 0; i < count; ++i)
        static_cast<State*>(targets[i])->merge(*static_cast<const State*>(sources[i]));
    });
  };
  function.finish = [](void*, States states, std::size_t count, ArrowSchema*, ArrowArray* out) {
    return caught([&] {
      ColumnWriter<Bare<Result>> values(count);
      for (std::size_t i = 0; i < count; ++i) values.set(i, static_cast<const State*>(states[i])->result());
      *out = std::move(values).finish(count).take();
    });
  };
  if (!std::is_trivially_copyable_v<State>) {
    function.destroy_state = [](void*, void* state) { static_cast<State*>(state)->~State(); };
  }
  function.destroy = destroy<State>;
  function.context = new State(std::move(initial));
  return function;
}

// The tuples of a range, as record batches.
template <typename Range,
          typename Columns = std::make_index_sequence<std::tuple_size_v<std::ranges::range_value_t<Range>>>>
class RangeBatches;

template <typename Range, std::size_t... kColumns>
class RangeBatches<Range, std::index_sequence<kColumns...>> {
  template <std::size_t kColumn>
  using Value = Bare<std::remove_cvref_t<std::tuple_element_t<kColumn, std::ranges::range_value_t<Range>>>>;

 public:
  static constexpr std::size_t kColumnCount = sizeof...(kColumns);

  explicit RangeBatches(const auto& make_range) : range_(make_range()), next_(std::ranges::begin(range_)) {}

  static ArrowOwner<ArrowSchema> schema(const std::vector<std::string>& names) {
    std::vector<ArrowOwner<ArrowSchema>> fields;
    (fields.push_back(field_schema(type_names<Value<kColumns>>().arrow, names[kColumns])), ...);
    return record_schema(std::move(fields));
  }

  ArrowOwner<ArrowArray> next() {
    constexpr std::size_t kMaxRows = 32'768;
    constexpr std::size_t kMaxTextBytes = 4 << 20;
    std::tuple writers{ColumnWriter<Value<kColumns>>(kMaxRows)...};
    std::size_t count = 0;
    for (; count < kMaxRows && next_ != std::ranges::end(range_); ++next_, ++count) {
      if ((std::get<kColumns>(writers).text_bytes() + ...) > kMaxTextBytes) break;
      auto&& row = *next_;
      (std::get<kColumns>(writers).set(count, std::get<kColumns>(row)), ...);
    }
    if (count == 0) return {};
    std::vector<ArrowOwner<ArrowArray>> columns;
    (columns.push_back(std::move(std::get<kColumns>(writers)).finish(count)), ...);
    return record_batch(std::move(columns), count);
  }

 private:
  Range range_;
  std::ranges::iterator_t<Range> next_;
};

// `make_range` is called for each scan, and is kept for as long as its range is.
template <typename MakeRange>
tiercel_arrow_producer range_producer(std::vector<std::string> names, MakeRange make_range) {
  using Batches = RangeBatches<std::invoke_result_t<const MakeRange&>>;
  using Table = std::pair<std::vector<std::string>, MakeRange>;
  tiercel_arrow_producer producer{};
  producer.get_schema = [](void* context, ArrowSchema* out) {
    return caught([&] { *out = Batches::schema(static_cast<const Table*>(context)->first).take(); });
  };
  producer.scan = [](void* context, const tiercel_scan_request*, ArrowArrayStream* out) {
    return caught([&] {
      const Table* table = static_cast<const Table*>(context);
      *out = make_stream([table] { return Batches::schema(table->first); },
                         [batches = std::make_unique<Batches>(table->second)] { return batches->next(); })
                 .take();
    });
  };
  producer.destroy = destroy<Table>;
  producer.context = new Table(std::move(names), std::move(make_range));
  return producer;
}

template <typename Function>
tiercel_table_function table_function(const std::string& name, std::vector<std::string> columns, Function function) {
  using Range = typename SignatureOf<Function>::first_type;
  using Arguments = typename SignatureOf<Function>::second_type;
  using Context = std::pair<std::vector<std::string>, std::shared_ptr<const Function>>;
  if (columns.size() != RangeBatches<Range>::kColumnCount) {
    throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, "a table function needs a name for each value of its tuples");
  }
  const auto open = [](void* context, const ArrowSchema*, const ArrowArray* batch, tiercel_arrow_producer* out) {
    const Context& table = *static_cast<const Context*>(context);
    const auto keep = [&](std::size_t, auto... arguments) {
      static_assert(!(kIsView<decltype(arguments)> || ...), "the table outlives its arguments: take std::string");
      *out = range_producer(table.first, [compute = table.second, arguments...] { return (*compute)(arguments...); });
    };
    const auto refuse = [](std::size_t) { throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, "an argument is NULL"); };
    return caught([&] { Arguments::for_each_row(*batch, keep, refuse, /*sees_nulls=*/true); });
  };
  return {Arguments::signature(name, nullptr),
          new Context(std::move(columns), std::make_shared<const Function>(std::move(function))), open,
          destroy<Context>};
}

}  // namespace detail
}  // namespace v1
}  // namespace tiercel
