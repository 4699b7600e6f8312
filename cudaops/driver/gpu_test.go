//go:build cuda

package driver

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gorgonia.org/cu"

	"godali/internal/device"
)

func openOrSkip(t *testing.T) device.Device {
	t.Helper()
	if _, err := Count(); err != nil {
		t.Skip(err)
	}
	return must(Open(0))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestGPUCopiesAcrossStreams(t *testing.T) {
	g := openOrSkip(t)
	const size = 1 << 20
	up, down, memory := must(g.AllocPinned(size)), must(g.AllocPinned(size)), must(g.Alloc(size))
	first, second := must(g.NewStream()), must(g.NewStream())
	uploaded, downloaded := must(g.NewEvent()), must(g.NewEvent())
	want := bytes.Repeat([]byte("0123456789abcdef"), size/16)
	copy(device.Slice[byte](up, size), want)

	err := errors.Join(
		g.Submit(first, []device.Command{
			{Action: device.Copy, Dst: memory, Src: up, Size: size},
			{Action: device.Record, Event: uploaded},
		}),
		g.Submit(second, []device.Command{
			{Action: device.Wait, Event: uploaded},
			{Action: device.Copy},
			{Action: device.Copy, Dst: down, Src: memory, Size: size},
			{Action: device.Record, Event: downloaded},
		}),
		g.Await(downloaded),
	)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(device.Slice[byte](down, size), want) {
		t.Error("the bytes changed on their way")
	}
	if !must(g.Reached(uploaded)) || must(g.Elapsed(uploaded, downloaded)) <= 0 {
		t.Error("the events do not show the upload before the download")
	}
	err = errors.Join(g.Synchronize(), g.DestroyEvent(uploaded), g.DestroyEvent(downloaded),
		g.DestroyStream(first), g.DestroyStream(second), g.Free(memory), g.FreePinned(up), g.FreePinned(down))
	if err != nil {
		t.Error(err)
	}
}

func TestGPUReportsOutOfMemory(t *testing.T) {
	if _, err := openOrSkip(t).Alloc(1 << 42); !errors.Is(err, device.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}

func TestGPULeavesTheThreadWithoutAContext(t *testing.T) {
	g := openOrSkip(t)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := g.Synchronize(); err != nil {
		t.Fatal(err)
	}
	if context := must(cu.CurrentContext()); context != (cu.CUContext{}) || Current() != 0 {
		t.Errorf("context %v is current", context)
	}
}

func TestGPULoadsEveryModuleAndNamesAMissingKernel(t *testing.T) {
	g := openOrSkip(t)
	for _, file := range must(fatbins.ReadDir("fatbin")) {
		kernel := &device.Kernel{Module: strings.TrimSuffix(file.Name(), ".fatbin"), Name: "absent"}
		err := g.Submit(device.DefaultStream, []device.Command{{Action: device.Launch, Kernel: kernel}})
		if !errors.Is(err, cu.NotFound) || !strings.Contains(err.Error(), "absent") {
			t.Errorf("%s: got %v", file.Name(), err)
		}
	}
}

func TestGPUThatDoesNotExist(t *testing.T) {
	openOrSkip(t)
	if _, err := Open(must(Count())); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("got %v", err)
	}
}

// The driver is loaded once in a process, so each fake gets a process of its own.
func TestWithFakeDriver(t *testing.T) {
	for name, c := range map[string]struct {
		version, initResult int
		want                string
	}{
		"working":   {12000, 0, "--- PASS: TestGPUCopiesAcrossStreams"},
		"old":       {11080, 0, "supports CUDA 11.8, and godali needs driver 525"},
		"no device": {13000, 100, "sees no GPU"},
		"broken":    {13000, 803, "did not start: CUDA error 803"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			compile := exec.Command("sh", "-c", `eval "\"\$@\" $CGO_CPPFLAGS"`, "sh",
				cmp.Or(os.Getenv("CC"), "cc"), "-shared", "-fPIC", "testdata/fake_driver.c",
				fmt.Sprint("-DFAKE_VERSION=", c.version), fmt.Sprint("-DFAKE_INIT=", c.initResult),
				"-o", filepath.Join(folder, "libcuda.so.1"))
			if output, err := compile.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			tests := exec.Command(os.Args[0], "-test.v", "-test.run=^TestGPU")
			tests.Env = append(os.Environ(), "LD_LIBRARY_PATH="+folder)
			output, err := tests.CombinedOutput()
			if err != nil || !strings.Contains(string(output), c.want) {
				t.Errorf("want %q, got %v\n%s", c.want, err, output)
			}
		})
	}
}
