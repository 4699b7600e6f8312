package main

import "runtime"

// ballast is never touched, so it takes no memory, but it lets this much garbage gather between
// collections. Without it the heap is so small that 200 collections a second stop every thread,
// which costs a fifth of the speed.
var ballast = make([]byte, 64<<20)

func init() { runtime.KeepAlive(ballast) }
