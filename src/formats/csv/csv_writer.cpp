#include "formats/csv/csv_writer.h"

#include "common/ascii.h"
#include "common/error.h"
#include "formats/csv/csv_cells.h"
#include "formats/csv/csv_evidence.h"

namespace tiercel {
namespace csv {
namespace {

// A delimiter or a line end, which is written with one store.
struct Separator {
  explicit Separator(std::string_view text) : size(text.size()) { std::ranges::copy(text, bytes); }

  char* write(char* out) const {
    std::memcpy(out, bytes, sizeof(bytes));
    return out + size;
  }

  char bytes[kMaxDelimiterBytes] = {};
  std::size_t size;
};

char* write_cell(Cell cell, char* out) {
  constexpr std::size_t kStepBytes = 16;
  std::memcpy(out, cell.data(), kStepBytes);
  for (std::size_t done = kStepBytes; done < cell.size(); done += kStepBytes)
    std::memcpy(out + done, cell.data() + done, kStepBytes);
  return out + cell.size();
}

void append_rows(std::span<const Cell* const> columns, std::size_t row_count, const WriteOptions& options,
                 PieceBytes& bytes) {
  const Separator delimiter(options.dialect.delimiter);
  const Separator line_end(options.line_end);
  std::size_t size = row_count * (columns.size() * delimiter.size + line_end.size);
  for (const Cell* cells : columns) {
    for (std::size_t row = 0; row < row_count; ++row) size += cells[row].size();
  }
  char* out = bytes.room(size);
  for (std::size_t row = 0; row < row_count; ++row) {
    for (const Cell* cells : columns) out = delimiter.write(write_cell(cells[row], out));
    out = line_end.write(out - delimiter.size);
  }
  bytes.end_at(out);
}

struct CsvPiece final : FilePiece {
  using FilePiece::FilePiece;

  bool ends_in_empty_row = false;
};

class CsvWriter final : public FileWriter {
 public:
  CsvWriter(Schema schema, WriteOptions options, MemoryPool& memory)
      : schema_(std::move(schema)),
        options_(std::move(options)),
        is_always_quoted_(find_listed_columns("force_quote", options_.always_quoted, schema_)),
        quoting_(options_, schema_.size()),
        memory_(memory) {}

  std::unique_ptr<PieceEncoder> make_encoder() const override { return std::make_unique<Encoder>(*this); }
  std::unique_ptr<FileFrame> make_frame() const override { return std::make_unique<Frame>(*this); }

 private:
  class Encoder final : public PieceEncoder {
   public:
    explicit Encoder(const CsvWriter& writer) : writer_(writer), arena_(writer.memory_), cells_(writer.schema_.size()) {
      for (const Field& field : writer.schema_) {
        columns_.emplace_back(field.type, writer.is_always_quoted_[columns_.size()], writer.options_, writer.quoting_,
                              writer.memory_);
      }
    }

    std::unique_ptr<FilePiece> encode(std::span<const Batch> batches) override {
      auto piece = std::make_unique<CsvPiece>(writer_.memory_);
      for (const Batch& batch : batches) {
        arena_.reset();
        for (std::size_t i = 0; i < columns_.size(); ++i)
          cells_[i] = columns_[i].write(batch.columns[i], batch.row_count, arena_);
        append_rows(cells_, batch.row_count, writer_.options_, piece->bytes);
      }
      const auto is_empty = [last = batches.back().row_count - 1](const Cell* cells) { return cells[last].empty(); };
      piece->ends_in_empty_row = cells_.size() > 1 && std::ranges::all_of(cells_, is_empty);
      return piece;
    }

   private:
    const CsvWriter& writer_;
    Arena arena_;
    std::vector<CellWriter> columns_;
    std::vector<const Cell*> cells_;
  };

  class Frame final : public FileFrame {
   public:
    explicit Frame(const CsvWriter& writer) : writer_(writer) {}

    std::string begin() override { return writer_.options_.has_header == false ? "" : writer_.header(); }
    std::string add(FilePiece& piece, std::uint64_t /*offset*/) override {
      ends_in_empty_row_ = static_cast<const CsvPiece&>(piece).ends_in_empty_row;
      return "";
    }
    // A blank line tells a last row of NULLs from the empty cells below a spreadsheet's table.
    std::string finish(std::uint64_t /*offset*/) override {
      return ends_in_empty_row_ ? writer_.options_.line_end : "";
    }

   private:
    const CsvWriter& writer_;
    bool ends_in_empty_row_ = false;
  };

  std::string header() const {
    Arena arena(memory_);
    std::string line;
    for (const Field& field : schema_) {
      const std::string padded = field.name + std::string(kSimdPadding, ' ');
      const std::string_view name(padded.data(), field.name.size());
      const bool could_be_misread =
          looks_like_value(name) || name.starts_with('\'') || equal_ignoring_case(name.substr(0, 4), "sep=");
      if (&field != &schema_.front()) line += options_.dialect.delimiter;
      line += quoting_.apply_to_text(name, could_be_misread, arena);
    }
    return line + options_.line_end;
  }

  Schema schema_;
  WriteOptions options_;
  std::vector<bool> is_always_quoted_;
  Quoting quoting_;
  MemoryPool& memory_;
};

}  // namespace
}  // namespace csv

std::unique_ptr<FileWriter> make_csv_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                            std::string_view extension, MemoryPool& memory) {
  csv::WriteOptions parsed = csv::parse_write_options(options);
  csv::Dialect& dialect = parsed.dialect;
  if (!parsed.gives_delimiter && extension == "tsv") dialect.delimiter = "\t";
  if (dialect.delimiter.empty() && schema.size() > 1) {
    throw Error(ErrorCode::kInvalidArgument, "a CSV file of several columns needs a delimiter");
  }
  const std::string& null_text = dialect.null_texts.front();
  if (dialect.null_texts.size() > 1 || null_text.find_first_of("\r\n") != null_text.npos ||
      (!dialect.delimiter.empty() && null_text.find(dialect.delimiter) != null_text.npos) ||
      (dialect.quote && null_text.find(*dialect.quote) != null_text.npos)) {
    throw Error(ErrorCode::kInvalidArgument, "NULL must be written as one text without a delimiter, quote or line end");
  }
  return std::make_unique<csv::CsvWriter>(schema, std::move(parsed), memory);
}

}  // namespace tiercel
