// Turns a scan into a plain stream of bits: drops the zero after each 0xFF and the restart markers,
// and notes where each restart interval ends.
#pragma once

#include "cooperate.h"
#include "jpeg_image.h"

namespace godali::jpeg {

constexpr int kPieceThreads = JPEG_PIECE_BYTES / 16;

// One thread's 16 aligned bytes, with a bit for each in the masks.
struct Bytes {
  Quad data;
  uint32_t kept, restarts, ends;
  int position;  // of the first byte, within the scan
};

GODALI_HD Bytes classify(const jpeg_image& image, uint32_t piece, int thread, int scan_bytes) {
  const uint8_t* scan = at<const uint8_t>(image.scan);
  Bytes bytes = {};
  bytes.position = int(piece) * JPEG_PIECE_BYTES + thread * 16 - int(image.scan & 15);
  if (bytes.position >= scan_bytes) return bytes;
  bytes.data = *reinterpret_cast<const Quad*>(scan + bytes.position);
  bytes.kept = ((1u << lesser(scan_bytes - bytes.position, 16)) - 1) &
               ~((1u << greater(-bytes.position, 0)) - 1);
  uint32_t all_ones = 0;
  GODALI_UNROLL
  for (int i = 0; i < 4; i++) {
    const uint32_t word = bytes.data.word[i];
    const uint32_t top_bits = ((word & 0x7F7F7F7F) + 0x01010101) & word & 0x80808080;
    all_ones |= top_bits * 0x00204081 >> 28 << 4 * i;
  }
  all_ones &= bytes.kept;
  bytes.kept &= ~(all_ones << 1 | (bytes.position > 0 && scan[bytes.position - 1] == 0xFF));
  for (; all_ones; all_ones &= all_ones - 1) {
    const int i = lowest_one(all_ones), after = bytes.position + i + 1;
    const int code = after < scan_bytes ? scan[after] : 0xFF;
    if (code == 0) continue;
    bytes.kept &= ~(1u << i);
    if ((code & 0xF8) == 0xD0) {
      bytes.restarts |= 1u << i;
    } else {
      bytes.ends |= 1u << i;
    }
  }
  return bytes;
}

GODALI_HD uint32_t pack_counts(const Bytes& bytes) {
  return count_ones(bytes.kept) | count_ones(bytes.restarts) << 16;
}

GODALI_HD void count_piece(const jpeg_image& image, uint32_t piece, Scan<kPieceThreads>& scan) {
  scan_threads(scan, [&](int thread) {
    const Bytes bytes = classify(image, piece, thread, image.scan_bytes);
    if (bytes.ends) {
      atomic_max(&at<jpeg_findings>(image.findings)->trailing_bytes,
                 image.scan_bytes - (bytes.position + lowest_one(bytes.ends)));
    }
    return pack_counts(bytes);
  });
  each_index<kPieceThreads>(1, [&](int) {
    at<uint32_t>(image.piece_counts)[piece] = scan.total;
    // Done here to save a launch.
    constexpr uint32_t kRunPieces = JPEG_RUN_CHUNKS * JPEG_CHUNK_BYTES / JPEG_PIECE_BYTES;
    if (piece % kRunPieces == 0) at<jpeg_run>(image.runs)[piece / kRunPieces] = {};
  });
}

struct UnstuffShared {
  alignas(16) uint8_t bytes[JPEG_PIECE_BYTES + 48];
  Scan<kPieceThreads> scan;
  uint32_t bytes_before, restarts_before;
};

// Readers of the stream look this far past its end.
constexpr int kStreamPadding = 32;

GODALI_HD void note_restarts(const jpeg_image& image, const Bytes& bytes, uint32_t written,
                             uint32_t interval) {
  for (uint32_t left = bytes.restarts; left && interval < image.intervals;
       left &= left - 1, interval++) {
    const int i = lowest_one(left);
    at<uint32_t>(image.limits)[interval] = (written + count_ones(bytes.kept & ((1u << i) - 1))) * 8;
    // A marker after the last interval only ends the data.
    const uint32_t number = at<const uint8_t>(image.scan)[bytes.position + i + 1] & 7;
    if (interval + 1 < image.intervals && number != interval % 8) {
      at<jpeg_findings>(image.findings)->bad_markers = 1;
    }
  }
}

GODALI_HD void unstuff_piece(const jpeg_image& image, uint32_t piece, UnstuffShared& shared) {
  jpeg_findings& findings = *at<jpeg_findings>(image.findings);
  const uint32_t scan_bytes = image.scan_bytes - findings.trailing_bytes;
  const uint32_t last_piece = (scan_bytes + (image.scan & 15)) / JPEG_PIECE_BYTES;
  if (piece > last_piece) return;

  each_index<kPieceThreads>(1, [&](int) { shared.bytes_before = shared.restarts_before = 0; });
  scan_threads(shared.scan, [&](int thread) {
    uint32_t bytes = 0, restarts = 0;
    for (uint32_t earlier = thread; earlier < piece; earlier += kPieceThreads) {
      const uint32_t counts = at<const uint32_t>(image.piece_counts)[earlier];
      bytes += counts & 0xFFFF;
      restarts += counts >> 16;
    }
    if (bytes) block_add(&shared.bytes_before, bytes);
    if (restarts) block_add(&shared.restarts_before, restarts);
    return pack_counts(classify(image, piece, thread, scan_bytes));
  });

  // The bytes are gathered with the alignment that they have in the stream, and leave 16 at a time.
  const uint32_t start = shared.bytes_before, from = start & 15, kept = shared.scan.total & 0xFFFF;
  each_thread<kPieceThreads>([&](int thread) {
    const Bytes bytes = classify(image, piece, thread, scan_bytes);
    const uint32_t before = shared.scan.before[thread];
    uint8_t* next = shared.bytes + from + (before & 0xFFFF);
    GODALI_UNROLL
    for (int i = 0; i < 16; i++) {
      if (bytes.kept >> i & 1) *next++ = uint8_t(bytes.data.word[i / 4] >> i % 4 * 8);
    }
    if (thread < kStreamPadding) shared.bytes[from + kept + thread] = 0;
    note_restarts(image, bytes, start + (before & 0xFFFF), shared.restarts_before + (before >> 16));
  });
  const uint32_t to = from + kept + (piece == last_piece ? kStreamPadding : 0);
  uint8_t* stream = at<uint8_t>(image.stream) + (start - from);
  each_thread<kPieceThreads>([&](int thread) {
    for (uint32_t quad = (from + 15) / 16 + thread; quad < to / 16; quad += kPieceThreads) {
      reinterpret_cast<Quad*>(stream)[quad] = reinterpret_cast<const Quad*>(shared.bytes)[quad];
    }
    const uint32_t edge = thread < 16 ? thread : (to & ~15u) + thread - 16;
    if (thread < 32 && (thread >= 16 || from > 0) && edge >= from && edge < to) {
      stream[edge] = shared.bytes[edge];
    }
    if (thread > 0 || piece != last_piece) return;
    const uint32_t restarts = shared.restarts_before + (shared.scan.total >> 16);
    if (restarts < image.intervals) at<uint32_t>(image.limits)[restarts] = (start + kept) * 8;
    if (restarts + 1 < image.intervals) findings.bad_markers = 1;
  });
}

}  // namespace godali::jpeg
