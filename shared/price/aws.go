package price

var aws = Table{}
