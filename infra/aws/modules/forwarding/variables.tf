variable "name" {
  description = "The start of the rules' and the role's names."
  type        = string
}

variable "regions" {
  description = "The regions to forward from."
  type        = set(string)
}

variable "event_bus_arn" {
  description = "The bus to forward to."
  type        = string
}

variable "tags" {
  description = "Tags for the rules and the role."
  type        = map(string)
}
