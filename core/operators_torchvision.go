package core

import _ "godali/core/internal/ops/torchvision"
