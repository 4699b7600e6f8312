module godali

go 1.25.0

require (
	github.com/golang/mock v1.6.0 // indirect
	github.com/google/uuid v1.1.1 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/sys v0.43.0 // indirect
	golang.org/x/text v0.31.0 // indirect
	gorgonia.org/cu v0.9.6 // indirect
)
