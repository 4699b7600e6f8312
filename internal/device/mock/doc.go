// Package mock has a device.Device whose calls a test scripts and checks.
package mock

//go:generate go run github.com/golang/mock/mockgen@v1.6.0 -destination=device.go -package=mock -write_package_comment=false godali/internal/device Device
