//go:build !linux

package detect

import (
	"context"
	"errors"
)

func kernelAddresses() (map[string]Interface, error) { return nil, errors.ErrUnsupported }

func tryCMA(context.Context) Trial { return Trial{Unusable, "only Linux has it"} }
