package tensor

// Device says where a value lies or an operator runs.
type Device uint8

// The devices.
const (
	CPU Device = iota
	GPU
)

func (d Device) String() string {
	if d == GPU {
		return "gpu"
	}
	return "cpu"
}
