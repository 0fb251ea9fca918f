package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
)

// A byteSize is a flag's value such as 512MiB, 2GB or 4096.
type byteSize int64

func sizeFlag(name, category string, value int64, usage string) cli.Flag {
	return &cli.GenericFlag{Name: name, EnvVars: variable(name), Category: category, Value: new(byteSize(value)), Usage: usage}
}

func sizeValue(c *cli.Context, name string) int64 { return int64(*c.Generic(name).(*byteSize)) }

func (s *byteSize) Set(text string) error {
	units := map[string]float64{
		"": 1, "b": 1,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(text, "kmgtib")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	unit, known := units[text[len(digits):]]
	if inRange := number >= 0 && number*unit < 1<<60; err != nil || !known || !inRange {
		return errors.New("a size is a number and a unit, such as 512MiB or 2GB")
	}
	*s = byteSize(number * unit)
	return nil
}

func (s *byteSize) String() string {
	number, units := int64(*s), []string{"", "KiB", "MiB", "GiB", "TiB"}
	for number != 0 && number%1024 == 0 && len(units) > 1 {
		number, units = number/1024, units[1:]
	}
	return strconv.FormatInt(number, 10) + units[0]
}
