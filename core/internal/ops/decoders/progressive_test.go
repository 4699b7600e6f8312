package decoders

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// scanScripts are for jpegtran. Without one it writes its usual ten scans.
var scanScripts = map[int][]string{
	1: {"", "0: 0 0 0 0; 0: 1 63 0 0;", "0: 0 0 0 2; 0: 1 63 0 3; 0: 0 0 2 1; 0: 1 9 3 2; 0: 10 63 3 2; 0: 1 63 2 1; 0: 1 63 1 0; 0: 0 0 1 0;"},
	3: {"", "0: 0 0 0 0; 1 2: 0 0 0 1; 2: 1 63 0 1; 0: 9 63 0 0; 0: 1 8 0 0; 1: 1 63 0 0; 2: 1 63 1 0; 2: 0 0 1 0; 1: 0 0 1 0;"},
}

// progressive has libjpeg-turbo's own tool write a random file's coefficients in scans.
func progressive(t *testing.T, random *rand.Rand) []byte {
	if _, err := exec.LookPath("jpegtran"); err != nil {
		t.Skip("jpegtran is not installed")
	}
	recipe := randomRecipe(random)
	scripts := scanScripts[len(recipe.sampling)]
	arguments := []string{"-progressive", "-restart", fmt.Sprint(random.IntN(2)*random.IntN(9), "B")}
	if script := scripts[random.IntN(len(scripts))]; script != "" {
		name := filepath.Join(t.TempDir(), "scans")
		if err := os.WriteFile(name, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		arguments = append(arguments, "-scans", name)
	}
	command := exec.Command("jpegtran", arguments...)
	command.Stdin = bytes.NewReader(recipe.write(random))
	data, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestProgressiveFilesGiveLibjpegsPixelsOrAreLeftToItWhenDamaged(t *testing.T) {
	random, damagedButTaken := rand.New(rand.NewPCG(7, 7)), 0
	for i := range 200 {
		data := progressive(t, random)
		if taken, err := compare(t, random, data); !taken || err != nil {
			t.Fatalf("file %d: taken by the kernels: %v, error: %v", i, taken, err)
		}
		for range 8 {
			if taken, _ := compare(t, random, damage(random, slices.Clone(data))); taken {
				damagedButTaken++
			}
		}
	}
	if damagedButTaken < 20 {
		t.Fatalf("the kernels took only %d damaged files, so little was compared", damagedButTaken)
	}
}
