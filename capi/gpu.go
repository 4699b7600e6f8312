package main

// #include "internal.h"
import "C"

import (
	"godali/core"
	"godali/cudaops/driver"
	"godali/internal/device"
)

//export gpuCount
func gpuCount(count *C.int32_t) *C.godali_error {
	return guard(func() error {
		if err := required("count", count); err != nil {
			return err
		}
		*count = C.int32_t(core.GPUCount())
		return nil
	})
}

//export gpuCurrent
func gpuCurrent(deviceID *C.int32_t) *C.godali_error {
	return guard(func() error {
		if err := required("device_id", deviceID); err != nil {
			return err
		}
		*deviceID = C.int32_t(driver.Current())
		return nil
	})
}

//export gpuCopy
func gpuCopy(deviceID C.int32_t, to, from C.uintptr_t, size C.size_t, stream C.godali_stream) *C.godali_error {
	return guard(func() error {
		if size > maxBytes || size > 0 && (to == 0 || from == 0) {
			return invalid("cannot copy %d bytes from %#x to %#x", size, from, to)
		}
		gpu, err := driver.Open(int(deviceID))
		if err != nil {
			return err
		}
		return device.Run(gpu, device.Stream(streamOf(stream)),
			[]device.Command{{Action: device.Copy, Dst: uintptr(to), Src: uintptr(from), Size: int(size)}})
	})
}
