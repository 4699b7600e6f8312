package device

import "time"

// Spin polls until done or for a while. A sleeping thread takes 50 to 100 microseconds to wake, and
// comes back to cold caches, which is much of the time of a single small batch.
func Spin(done func() bool) {
	const patience = time.Millisecond
	for began := time.Now(); !done() && time.Since(began) < patience; {
	}
}

// AwaitEagerly is Await for a caller who has nothing else to do.
func AwaitEagerly(gpu Device, event Event) error {
	Spin(func() bool {
		reached, err := gpu.Reached(event)
		return reached || err != nil
	})
	return gpu.Await(event)
}
