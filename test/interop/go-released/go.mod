module example.com/bucket-operator

go 1.26.0
