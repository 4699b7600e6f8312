// Views a godali_taps.
#pragma once

#include "kernel.h"
#include "resample.h"

namespace godali {

struct Taps {
  Taps() = default;
  GODALI_HD explicit Taps(const godali_taps& taps)
      : first(at<int32_t>(taps.address)),
        weights(at<float>(taps.address) + taps.pitch),
        count(taps.count),
        pitch(taps.pitch) {}

  int32_t* first;
  float* weights;
  int count, pitch;
};

}  // namespace godali
