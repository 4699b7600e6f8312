// Command capi is built with -buildmode=c-shared into libgodali.so. It implements include/godali.h:
// front.c holds the exported functions, and each calls the Go function of the same name.
package main

// #cgo CFLAGS: -I${SRCDIR}/../include -Wall -Werror
// #cgo LDFLAGS: -lpthread
import "C"

func main() {}
