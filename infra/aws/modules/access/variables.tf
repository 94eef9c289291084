variable "name" {
  description = "The start of the policies' names."
  type        = string
}

variable "role" {
  description = "The name of the role that gets the policies."
  type        = string
}

variable "mode" {
  description = "report or delete."
  type        = string
}

variable "classes" {
  description = "The classes that may be deleted."
  type        = list(string)
}

variable "tags" {
  description = "Tags for the policies."
  type        = map(string)
}
