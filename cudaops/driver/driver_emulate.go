//go:build emulate

package driver

import (
	"fmt"

	"godali/internal/device"
	"godali/internal/device/emulator"
)

var emulated = emulator.New()

// Count reports one emulated GPU.
func Count() (int, error) { return 1, nil }

// Current returns the emulated GPU's ordinal.
func Current() int { return 0 }

// Open returns the emulated GPU.
func Open(ordinal int) (device.Device, error) {
	if ordinal != 0 {
		return nil, fmt.Errorf("GPU %d does not exist", ordinal)
	}
	return emulated, nil
}
