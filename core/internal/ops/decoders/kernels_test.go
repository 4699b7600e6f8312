package decoders

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"godali/core/internal/codec/jpeg"
	"godali/core/internal/op"
	"godali/cudaops"
	"godali/internal/device"
	"godali/internal/device/emulator"
)

// guardedQueue runs kernels on the host, in memory that starts as garbage and ends at a guard page.
type guardedQueue struct {
	gpu   *emulator.GPU
	addrs []uintptr
}

func (*guardedQueue) OnGPU() bool { return true }

func (q *guardedQueue) take(size, alignment int) uintptr {
	size = (size + alignment - 1) &^ (alignment - 1)
	addr, err := q.gpu.Alloc(size + 1)
	if err != nil {
		panic(err)
	}
	q.addrs = append(q.addrs, addr)
	return addr + uintptr(size&^4095+4096-size)
}

func (q *guardedQueue) Borrow(size int, use func(uintptr) error) error {
	addr, _ := q.Scratch(size)
	return use(addr)
}

func (q *guardedQueue) Scratch(size int) (uintptr, error) { return q.take(size, 32), nil }

func (q *guardedQueue) Stage(size int) (unsafe.Pointer, uintptr, error) {
	addr := q.take(size, 16)
	clear(device.Slice[byte](addr, size))
	return device.Pointer(addr), addr, nil
}

// Launch runs the blocks backwards: a GPU promises no order.
func (*guardedQueue) Launch(kernel *device.Kernel, samples, tiles uintptr, count int) {
	for i := count - 1; i >= 0; i-- {
		kernel.Host(samples, tiles+uintptr(i)*unsafe.Sizeof(device.Tile{}), 1)
	}
}

func regionBytes(region op.Region, imageType int) int {
	if imageType == op.Gray {
		return region.Width * region.Height
	}
	return 3 * region.Width * region.Height
}

// byKernels returns nil if the kernels leave the file to libjpeg-turbo.
func byKernels(t *testing.T, data []byte, header *jpeg.Header, region op.Region, imageType int) []byte {
	queue := &guardedQueue{gpu: emulator.New()}
	defer func() {
		for _, addr := range queue.addrs {
			_ = queue.gpu.Free(addr)
		}
	}()
	size := regionBytes(region, imageType)
	input, output := queue.take(len(data), 16), queue.take(size, 1)
	copy(device.Slice[byte](input, len(data)), data)
	var file cudaops.JPEG
	describe(&file, header, input, len(data))
	file.X, file.Y, file.RegionWidth, file.RegionHeight = region.X, region.Y, region.Width, region.Height
	file.Format, file.Output = gpuFormats[imageType], output
	if header.Progressive {
		_, size := file.NeededBlocks()
		file.Coefficients = queue.take(max(size, 16), 16)
		clear(device.Slice[byte](file.Coefficients, size))
		if !jpeg.ReadCoefficients(device.Slice[byte](input, len(data)), header, keptBlocks(&file, file.Coefficients)) {
			return nil
		}
	}
	findings, err := cudaops.DecodeJPEG(queue, 1, func(_ int, described *cudaops.JPEG) { *described = file })
	if err != nil {
		t.Fatal(err)
	}
	if !device.Slice[cudaops.JPEGFindings](findings, 1)[0].Sound() {
		return nil
	}
	return append([]byte{}, device.Slice[byte](output, size)...)
}

// compare checks the kernels, and libjpeg-turbo on a random region, against libjpeg-turbo on the whole
// image. It reports whether the kernels took the file, and the whole image's error.
func compare(t *testing.T, random *rand.Rand, data []byte) (bool, error) {
	t.Helper()
	var header jpeg.Header
	if err := header.Parse(data); err != nil {
		return false, err
	}
	if err := header.CheckSize(len(data)); err != nil || header.Width*header.Height > 1<<24 {
		return false, err
	}
	imageType := []int{op.RGB, op.RGB, op.BGR, op.Gray, op.YCbCr}[random.IntN(5)]
	whole, rowByRow := op.Region{Height: header.Height, Width: header.Width}, header
	rowByRow.Plain = false
	pixels := make([]byte, regionBytes(whole, imageType))
	wholeErr := jpeg.Decode(data, &rowByRow, whole, imageType, pixels)

	part := op.Region{Y: random.IntN(whole.Height), X: random.IntN(whole.Width)}
	part.Height, part.Width = random.IntN(whole.Height-part.Y+1), random.IntN(whole.Width-part.X+1)
	taken := header.Plain || header.Progressive
	for _, region := range []op.Region{whole, part} {
		want, channels := []byte{}, len(pixels)/(whole.Width*whole.Height)
		for y := range region.Height {
			want = append(want, pixels[((region.Y+y)*whole.Width+region.X)*channels:][:region.Width*channels]...)
		}
		got := make([]byte, len(want))
		if err := jpeg.Decode(data, &header, region, imageType, got); (err == nil) != (wholeErr == nil) {
			t.Fatalf("region %v gives the error %v, and the whole %v", region, err, wholeErr)
		} else if err == nil && !bytes.Equal(got, want) {
			t.Fatalf("libjpeg-turbo's region %v of %+v differs from the whole", region, header)
		}
		if !header.Plain && !header.Progressive {
			continue
		}
		if got = byKernels(t, data, &header, region, imageType); got == nil {
			taken = false
		} else if wholeErr != nil || !bytes.Equal(got, want) {
			t.Fatalf("the kernels' region %v, type %d, of %+v differs from libjpeg-turbo's (%v)", region, imageType, header, wholeErr)
		}
	}
	return taken, wholeErr
}

func TestKernelsDecodeEveryPlainFileAsLibjpegDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		recipe := randomRecipe(random)
		data := recipe.write(random)
		switch random.IntN(4) {
		case 0:
			data = data[:len(data)-2] // no end marker
		case 1:
			data = append(data, bytes.Repeat([]byte{0xFF, 0xD3, 7, 0xFF, 0}, random.IntN(2000))...)
		}
		if taken, err := compare(t, random, data); !taken || err != nil {
			t.Fatalf("%+v: taken by the kernels: %v, error: %v", recipe, taken, err)
		}
	}
}

func TestKernelsDecodeFilesOfManyRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, recipe := range []recipe{
		{width: 2000, height: 1100, sampling: samplings[4], density: 1},
		{width: 65500, height: 9, sampling: samplings[2], density: 0.1, restart: 1},
		{width: 3, height: 65500, sampling: samplings[5], density: 0.1, restart: 1000},
	} {
		if taken, err := compare(t, random, recipe.write(random)); !taken || err != nil {
			t.Fatalf("%+v: taken by the kernels: %v, error: %v", recipe, taken, err)
		}
	}
}

func TestDataThatEndsEarlyIsAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		data := randomRecipe(random).write(random)
		var header jpeg.Header
		if err := header.Parse(data); err != nil {
			t.Fatal(err)
		}
		// The last byte of data may be stuffing, and the one before it then holds the last code.
		cut := data[:header.Scan+random.IntN(max(len(data)-header.Scan-3, 1))]
		if taken, err := compare(t, random, cut); taken || !errors.Is(err, jpeg.ErrTruncated) {
			t.Fatalf("cut at %d of %d: taken by the kernels: %v, error: %v", len(cut), len(data), taken, err)
		}
		if taken, err := compare(t, random, append(slices.Clone(cut), 0xFF, 0xD9)); taken || err == nil {
			t.Fatalf("cut at %d of %d before an end marker: taken: %v, error: %v", len(cut), len(data), taken, err)
		}
	}
}

func damage(random *rand.Rand, data []byte) []byte {
	for range 1 + random.IntN(3) {
		at := random.IntN(len(data))
		switch random.IntN(4) {
		case 0:
			data[at] ^= 1 << random.IntN(8)
		case 1:
			data[at] = 0xFF
		case 2:
			data = slices.Insert(data, at, 0xFF, byte(0xD0+random.IntN(10)))
		default:
			data = slices.Delete(data, at, min(at+1+random.IntN(9), len(data)))
		}
	}
	return data
}

func TestDamagedFilesGiveLibjpegsPixelsOrAreLeftToIt(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(4, 4)), 0
	for range 4000 {
		if ok, _ := compare(t, random, damage(random, randomRecipe(random).write(random))); ok {
			taken++
		}
	}
	if taken < 100 {
		t.Fatalf("the kernels took only %d damaged files, so little was compared", taken)
	}
}

func TestKernelsDecodePhotographs(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(os.Getenv("GODALI_TEST_DATA"), "imagenet/*/*.JPEG"))
	if len(names) == 0 {
		t.Skip("GODALI_TEST_DATA has no photographs")
	}
	random := rand.New(rand.NewPCG(5, 5))
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if taken, err := compare(t, random, data); !taken || err != nil {
			t.Errorf("%s: taken by the kernels: %v, error: %v", name, taken, err)
		}
	}
}

func FuzzKernelsAgainstLibjpeg(f *testing.F) {
	random := rand.New(rand.NewPCG(6, 6))
	for _, sampling := range samplings {
		f.Add(recipe{width: 35, height: 19, sampling: sampling, density: 0.2, restart: random.IntN(3)}.write(random), random.Uint64())
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		_, _ = compare(t, rand.New(rand.NewPCG(seed, 0)), data)
	})
}
