module settings

go 1.19
