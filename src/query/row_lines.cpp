#include "query/row_lines.h"

#include <arrow/c/abi.h>

#include <algorithm>
#include <deque>
#include <future>
#include <memory>
#include <vector>

#include "base/workers.h"
#include "query/supervisor.h"

namespace headgate {
namespace {

/// Results of up to so many rows are not worth a thread.
constexpr std::int64_t first_piece_rows = 256;
constexpr std::size_t piece_bytes = 512 << 10;
/// Rows may be far longer than those before them, so a piece can end early.
constexpr std::size_t piece_bytes_max = 4 * piece_bytes;

/// Adjacent rows of a batch.
struct Piece {
  std::shared_ptr<const ArrowOwned<ArrowArray>> batch;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// The lines of some rows that came before `begin`.
  std::string lines;
  std::size_t line_count = 0;
};

class Printer {
 public:
  Printer(std::span<const CellReader> readers, const LineMaker& make_line, const TextSink& sink)
      : readers_(readers), make_line_(make_line), sink_(sink) {}

  Status add(const std::shared_ptr<const ArrowOwned<ArrowArray>>& batch) {
    for (std::int64_t begin = 0; begin < batch->length;) {
      Piece piece{batch, begin, std::min(batch->length, begin + piece_rows_)};
      begin = piece.end;
      if (rows_seen_ < first_piece_rows) {
        rows_seen_ += piece.end - piece.begin;
        HG_TRY(send(print(std::move(piece))));
        continue;
      }
      HG_TRY(send_all_but(core_count()));
      pending_.push_back(std::async(std::launch::async, [this, piece = std::move(piece)] mutable {
        lower_thread_priority();
        return print(std::move(piece));
      }));
    }
    return {};
  }

  Status send_all_but(std::size_t left) {
    for (; pending_.size() > left; pending_.pop_front()) HG_TRY(send(pending_.front().get()));
    return {};
  }

 private:
  [[nodiscard]] Piece print(Piece piece) const {
    std::vector<Cell> cells(readers_.size());
    piece.lines.clear();
    piece.line_count = 0;
    for (; piece.begin < piece.end && piece.lines.size() < piece_bytes_max; ++piece.begin) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        readers_[i](*piece.batch->children[i], piece.begin, cells[i]);
      }
      make_line_(piece.lines, cells);
      ++piece.line_count;
    }
    return piece;
  }

  Status send(Piece piece) {
    piece_rows_ =
        static_cast<std::int64_t>(1 + (piece_bytes * piece.line_count / piece.lines.size()));
    while (true) {
      HG_TRY(sink_(piece.lines));
      if (piece.begin == piece.end) return {};
      piece = print(std::move(piece));
    }
  }

  std::span<const CellReader> readers_;
  const LineMaker& make_line_;
  const TextSink& sink_;
  std::int64_t rows_seen_ = 0;
  std::int64_t piece_rows_ = first_piece_rows;
  std::deque<std::future<Piece>> pending_;
};

}  // namespace

Status print_rows(Rows& rows, std::span<const CellReader> readers, const LineMaker& make_line,
                  const TextSink& sink) {
  Printer printer(readers, make_line, sink);
  while (true) {
    const auto batch = std::make_shared<ArrowOwned<ArrowArray>>();
    const Result<bool> has_rows = rows.next(ArrowStyle::exact, *batch);
    if (!has_rows.value_or(false)) {
      const Status sent = printer.send_all_but(0);
      HG_TRY(has_rows);
      return sent;
    }
    HG_TRY(printer.add(batch));
  }
}

}  // namespace headgate
