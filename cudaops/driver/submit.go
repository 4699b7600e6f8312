//go:build cuda

package driver

// #cgo noescape driver_submit
// #cgo nocallback driver_submit
// #include "calls.h"
import "C"

import (
	"fmt"

	"godali/internal/device"
)

// Submit crosses into C once for the whole list.
func (g *gpu) Submit(stream device.Stream, commands []device.Command) error {
	if len(commands) == 0 {
		return nil
	}
	steps := make([]C.driver_step, 0, 32)
	for i := range commands {
		step, err := g.encode(&commands[i])
		if err != nil {
			return err
		}
		steps = append(steps, step)
	}
	var failed C.size_t
	result := C.driver_submit(g.context, C.uintptr_t(stream), &steps[0], C.size_t(len(steps)), &failed)
	if err := check(result); err != nil {
		return fmt.Errorf("GPU %d: %s: %w", g.ordinal, describe(&commands[failed]), err)
	}
	return nil
}

func (g *gpu) encode(command *device.Command) (C.driver_step, error) {
	switch command.Action {
	case device.Copy:
		return C.driver_step{
			action: C.DRIVER_COPY,
			size:   C.size_t(command.Size),
			first:  C.uintptr_t(command.Dst),
			second: C.uintptr_t(command.Src),
		}, nil
	case device.Launch:
		handle, err := g.function(command.Kernel)
		return C.driver_step{
			action:       C.DRIVER_LAUNCH,
			handle:       handle,
			size:         C.size_t(command.Size),
			first:        C.uintptr_t(command.Samples),
			second:       C.uintptr_t(command.Tiles),
			threads:      C.uint(command.Kernel.Threads),
			shared_bytes: C.uint(command.Kernel.SharedBytes),
		}, err
	case device.Record:
		return C.driver_step{action: C.DRIVER_RECORD, handle: C.uintptr_t(command.Event)}, nil
	case device.Wait:
		return C.driver_step{action: C.DRIVER_WAIT, handle: C.uintptr_t(command.Event)}, nil
	}
	return C.driver_step{}, fmt.Errorf("unknown command action %d", command.Action)
}

func describe(command *device.Command) string {
	switch command.Action {
	case device.Copy:
		return fmt.Sprintf("copying %d bytes", command.Size)
	case device.Launch:
		return "launching kernel " + command.Kernel.Name
	case device.Record:
		return "recording an event"
	}
	return "making a stream wait"
}
