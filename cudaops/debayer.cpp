// Makes each pixel's colour from the sensors around it in a Bayer mosaic.
#include "debayer.h"

#include "kernel.h"

namespace godali {
namespace {

constexpr int kThreads = 256;

// Reflects an index about the first and the last, as often as it takes.
GODALI_HD int reflect(int index, int extent) {
  index = abs(index);
  return index < extent ? index : abs(2 * extent - 2 - index);
}

// The sensors within two steps of one.
template <class Element>
struct Around {
  const Element* rows[5];
  int columns[5];

  GODALI_HD Around(const godali_mosaic& mosaic, int y, int x) {
    GODALI_UNROLL
    for (int k = 0; k < 5; k++) {
      rows[k] = at<const Element>(mosaic.source) + reflect(y + k - 2, mosaic.height) * mosaic.width;
      columns[k] = reflect(x + k - 2, mosaic.width);
    }
  }

  GODALI_HD int operator()(int y, int x) const { return rows[y + 2][columns[x + 2]]; }

  // The sum and the distance of the two sensors that lie a step (dy, dx) to either side of (y, x).
  GODALI_HD int pair(int dy, int dx, int y = 0, int x = 0) const {
    return (*this)(y + dy, x + dx) + (*this)(y - dy, x - dx);
  }
  GODALI_HD int gap(int dy, int dx, int y = 0, int x = 0) const {
    return abs((*this)(y + dy, x + dx) - (*this)(y - dy, x - dx));
  }
};

// Green, the other colour of the sensor's row, and the colour that the row lacks.
struct Colour {
  int green, in_row, across;
};

// Four times the colour that the nearest sensors give.
template <class Sensors>
GODALI_HD Colour interpolate(const Sensors& s, bool on_green, int method) {
  const int own = s(0, 0), horizontal = s.pair(0, 1), vertical = s.pair(1, 0);
  if (on_green) return {4 * own, 2 * horizontal, 2 * vertical};
  int green = horizontal + vertical;
  if (method == GODALI_DEBAYER_EDGE_AWARE) {
    green = 2 * (s.gap(0, 1) > s.gap(1, 0) ? vertical : horizontal);
  } else if (method == GODALI_DEBAYER_CHROMA) {
    const int bend_x = abs(own - s.pair(0, 2) / 2), bend_y = abs(own - s.pair(2, 0) / 2);
    if (bend_x != bend_y) green = 2 * (bend_x < bend_y ? horizontal : vertical);
  }
  return {green, 4 * own, s.pair(1, 1) + s.pair(1, -1)};
}

// How much the mosaic changes in the direction (dy, dx).
template <class Sensors>
GODALI_HD int gradient(const Sensors& s, bool on_green, int dy, int dx) {
  const auto on_axis = [&](int y, int x) {
    return s.gap(dy, dx, y + dx, x + dy) + s.gap(dy, dx, y - dx, x - dy);
  };
  const auto on_diagonal = [&](int y, int x) {
    return abs(s(y + dy, x) - s(y, x - dx)) + abs(s(y - dy, x) - s(y, x + dx));
  };
  const int central = 2 * (s.gap(dy, dx) + s.gap(dy, dx, dy, dx));
  if (!dy || !dx) return central + on_axis(0, 0) + on_axis(dy, dx);
  if (on_green) return central + 2 * (s.gap(dy, dx, dy, 0) + s.gap(dy, dx, 0, dx));
  return central + on_diagonal(0, 0) + on_diagonal(dy, dx);
}

// Twice the colour one step in the direction (dy, dx).
template <class Sensors>
GODALI_HD Colour toward(const Sensors& s, bool on_green, int dy, int dx) {
  const int there = 2 * s(dy, dx), along = s.pair(dy, dx, dy, dx);
  if (dy && dx) {
    const int vertical = s.pair(1, 0, dy, dx), horizontal = s.pair(0, 1, dy, dx);
    return on_green ? Colour{there, vertical, horizontal}
                    : Colour{(vertical + horizontal) / 2, along, there};
  }
  if (!on_green) return {there, along, s.pair(dx, dy, dy, dx)};
  const int beyond = s.pair(dx, dy, 2 * dy, 2 * dx);
  return dx ? Colour{along, there, beyond} : Colour{along, beyond, there};
}

// Chang, Cheung and Pang's variable number of gradients: colour differences are averaged over the
// directions in which the mosaic changes least.
template <class Sensors>
GODALI_HD Colour follow_gradients(const Sensors& s, bool on_green) {
  int gradients[9], least = INT32_MAX, most = 0, count = 0;
  GODALI_UNROLL
  for (int k = 0; k < 9; k++) {
    if (k == 4) continue;
    gradients[k] = gradient(s, on_green, k / 3 - 1, k % 3 - 1);
    least = lesser(least, gradients[k]), most = greater(most, gradients[k]);
  }
  Colour sum{0, 0, 0};
  GODALI_UNROLL
  for (int k = 0; k < 9; k++) {
    if (k == 4 || gradients[k] >= least + greater(most / 2, 1)) continue;
    const Colour one = toward(s, on_green, k / 3 - 1, k % 3 - 1);
    sum.green += one.green, sum.in_row += one.in_row, sum.across += one.across, count++;
  }
  const int known = on_green ? sum.green : sum.in_row;
  const auto shifted = [&](int total) {
    return s(0, 0) + int(rintf(float(total - known) / float(2 * count)));
  };
  return {shifted(sum.green), shifted(sum.in_row), shifted(sum.across)};
}

template <class Element>
GODALI_HD void write_pixel(const godali_mosaic& mosaic, int index) {
  const int method = mosaic.method;
  int y = index / mosaic.width, x = index - y * mosaic.width;
  // OpenCV's simpler methods repeat the pixels next to the border.
  if (method != GODALI_DEBAYER_CHROMA && method != GODALI_DEBAYER_GRADIENTS) {
    if (mosaic.height > 2) y = clamp(y, 1, mosaic.height - 2);
    if (mosaic.width > 2) x = clamp(x, 1, mosaic.width - 2);
  }
  const Around<Element> sensors(mosaic, y, x);
  const bool blue_row = (y & 1) == mosaic.blue_row;
  const bool on_green = blue_row != ((x & 1) == mosaic.blue_column);
  Colour colour;
  if (method == GODALI_DEBAYER_GRADIENTS) {
    colour = follow_gradients(sensors, on_green);
  } else {
    const Colour sums = interpolate(sensors, on_green, method);
    const int half = method == GODALI_DEBAYER_CHROMA ? 0 : 2;
    colour = {(sums.green + half) / 4, (sums.in_row + half) / 4, (sums.across + half) / 4};
  }
  const int red = blue_row ? colour.across : colour.in_row;
  const int blue = blue_row ? colour.in_row : colour.across;
  Element* target = at<Element>(mosaic.target);
  if (method == GODALI_DEBAYER_GRAY) {
    target[index] = Element((4899 * red + 9617 * colour.green + 1868 * blue + 8192) >> 14);
    return;
  }
  constexpr int top = Element(-1);
  target += 3 * int64_t(index);
  target[0] = Element(clamp(red, 0, top));
  target[1] = Element(clamp(colour.green, 0, top));
  target[2] = Element(clamp(blue, 0, top));
}

GODALI_HD void debayer_tile(const godali_mosaic& described, uint32_t tile, NoShared&) {
  const godali_mosaic mosaic = described;
  const int first = tile * GODALI_DEBAYER_TILE;
  const int count = lesser<int>(mosaic.height * mosaic.width - first, GODALI_DEBAYER_TILE);
  each_index<kThreads>(count, [&](int i) {
    if (mosaic.wide) return write_pixel<uint16_t>(mosaic, first + i);
    write_pixel<uint8_t>(mosaic, first + i);
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(debayer, godali::debayer_tile, godali_mosaic, godali::NoShared, godali::kThreads)
