package model_test

import (
	"fmt"
	"log"

	"github.com/gaggle/gaggle/model"
)

// The model was made by `gaggle train customers.csv --label churned --out FILE`.
func Example() {
	m, err := model.Load("testdata/mlp-v1.npz")
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(map[string]string{"plan": "basic", "months": "3", "spend": "19.5", "calls": "7"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Label, p.Confidence > 0.9)
	// Output: yes true
}
