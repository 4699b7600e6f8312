// Package driver opens NVIDIA GPUs through the CUDA driver, which it loads on first use.
//
// Only builds with the tag "cuda" can reach a GPU, so that plain "go test" needs no CUDA headers.
package driver
