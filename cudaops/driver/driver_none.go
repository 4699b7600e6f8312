//go:build !cuda && !emulate

package driver

import (
	"errors"

	"godali/internal/device"
)

var errNoCUDA = errors.New("this build of godali has no GPU support")

// Count returns the number of GPUs, or 0 and the reason why there is none.
func Count() (int, error) { return 0, errNoCUDA }

// Current returns the GPU that the calling thread works with.
func Current() int { return 0 }

// Open returns a GPU.
func Open(int) (device.Device, error) { return nil, errNoCUDA }
