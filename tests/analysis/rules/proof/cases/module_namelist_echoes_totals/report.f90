module report
  implicit none
  integer :: ncells = 0
  namelist /summary/ ncells
end module
