package storage

// #include <stdlib.h>
import "C"

import (
	"os"
	"strings"
	"unsafe"
)

// networkVariables are those that this package, the S3 client and net/http look up.
var networkVariables = strings.Fields(`
	GODALI_STORAGE_TIMEOUT HOME SSL_CERT_FILE SSL_CERT_DIR
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
	AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 AWS_REGION AWS_DEFAULT_REGION AWS_EC2_METADATA_DISABLED
	AWS_ACCESS_KEY_ID AWS_ACCESS_KEY AWS_SECRET_ACCESS_KEY AWS_SECRET_KEY AWS_SESSION_TOKEN
	AWS_PROFILE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
	AWS_ROLE_ARN AWS_ROLE_SESSION_NAME AWS_WEB_IDENTITY_TOKEN_FILE
	AWS_CONTAINER_AUTHORIZATION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
	AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_CONTAINER_CREDENTIALS_FULL_URI`)

// refreshEnvironment updates Go's copy of the environment, which was made when the library was
// loaded, with what the host program has set since.
func refreshEnvironment() {
	for _, name := range networkVariables {
		key := C.CString(name)
		value := C.getenv(key)
		C.free(unsafe.Pointer(key))
		if known, set := os.LookupEnv(name); value == nil && set {
			os.Unsetenv(name)
		} else if value != nil && known != C.GoString(value) {
			os.Setenv(name, C.GoString(value))
		}
	}
}
