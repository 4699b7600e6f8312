package device

import (
	"errors"
	"slices"
)

// Run submits the commands and waits for them.
func Run(gpu Device, stream Stream, commands []Command) error {
	done, err := gpu.NewEvent()
	if err != nil {
		return err
	}
	err = gpu.Submit(stream, append(slices.Clip(commands), Command{Action: Record, Event: done}))
	if err == nil {
		err = AwaitEagerly(gpu, done)
	}
	return errors.Join(err, gpu.DestroyEvent(done))
}
