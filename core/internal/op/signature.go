package op

import (
	"crypto/sha256"
	"fmt"
	"reflect"
)

// Signature returns, as text, the constants that shape a call's results and differ from their
// defaults. Checkpoints store it, so the text of a value never changes.
func (a Args) Signature() map[string]string {
	const longest = 80
	signature := map[string]string{}
	for name, value := range a.constants {
		if arg := a.schema.Arg(name); arg.Tuning || reflect.DeepEqual(value, arg.Default) {
			continue
		}
		if signature[name] = fmt.Sprint(value); len(signature[name]) > longest {
			signature[name] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(signature[name])))
		}
	}
	return signature
}
